#include "client/cli/options.h"

#include <google/protobuf/util/time_util.h>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"

namespace uiwire::cli {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

std::string Dashed(absl::string_view name) {
  return absl::StrReplaceAll(name, {{"_", "-"}});
}

[[noreturn]] void Refuse(const std::string& text, const std::string& expected) {
  throw CLI::ValidationError("`" + text + "` is not " + expected);
}

google::protobuf::Duration ParseDuration(const std::string& text) {
  absl::Duration duration;
  if (!absl::ParseDuration(text, &duration) &&
      !absl::ParseDuration(text + "s", &duration)) {
    Refuse(text, "a duration such as 5s or 200ms");
  }
  return google::protobuf::util::TimeUtil::NanosecondsToDuration(
      absl::ToInt64Nanoseconds(duration));
}

absl::Time ParseTime(const std::string& text) {
  if (absl::Duration ago; absl::ParseDuration(text, &ago))
    return absl::Now() - ago;
  if (double days = 0; text.ends_with('d') &&
                       absl::SimpleAtod(text.substr(0, text.size() - 1), &days))
    return absl::Now() - absl::Hours(24) * days;
  for (const char* format :
       {"%Y-%m-%d%ET%H:%M:%E*S%Ez", "%Y-%m-%d%ET%H:%M:%E*S",
        "%Y-%m-%d %H:%M:%E*S", "%Y-%m-%d %H:%M", "%Y-%m-%d"}) {
    if (absl::Time time;
        absl::ParseTime(format, text, absl::LocalTimeZone(), &time, nullptr))
      return time;
  }
  Refuse(text, "a time such as 10m (ago), 2d or 2026-01-31T09:00:00");
}

void SetMessage(Message& target, const std::string& text) {
  if (auto* selector = dynamic_cast<v1::Selector*>(&target)) {
    selector->set_locator(text);
  } else if (auto* point = dynamic_cast<v1::Point*>(&target)) {
    const std::optional<v1::Point> parsed = ParsePoint(text);
    if (!parsed) Refuse(text, "a point such as 540,1200");
    *point = *parsed;
  } else if (auto* time = dynamic_cast<google::protobuf::Timestamp*>(&target)) {
    *time = google::protobuf::util::TimeUtil::NanosecondsToTimestamp(
        absl::ToUnixNanos(ParseTime(text)));
  } else {
    target.CopyFrom(ParseDuration(text));
  }
}

std::string TypeName(const FieldDescriptor& field) {
  if (field.message_type() == v1::Selector::descriptor()) return "LOCATOR";
  if (field.message_type() == v1::Point::descriptor()) return "X,Y";
  if (field.message_type() == google::protobuf::Timestamp::descriptor())
    return "TIME";
  if (field.message_type() != nullptr) return "DURATION";
  if (field.enum_type() != nullptr) return "NAME";
  return field.cpp_type() == FieldDescriptor::CPPTYPE_STRING ? "TEXT"
                                                             : "NUMBER";
}

}  // namespace

std::optional<v1::Point> ParsePoint(const std::string& text) {
  std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(text, absl::MaxSplits(',', 1));
  const bool percent = absl::ConsumeSuffix(&parts.first, "%");
  if (percent && !absl::ConsumeSuffix(&parts.second, "%")) return std::nullopt;
  int x = 0;
  int y = 0;
  if (!absl::SimpleAtoi(parts.first, &x) ||
      !absl::SimpleAtoi(parts.second, &y)) {
    return std::nullopt;
  }
  v1::Point point;
  point.set_x(x);
  point.set_y(y);
  point.set_percent(percent);
  return point;
}

std::string ShortName(const google::protobuf::EnumDescriptor& type, int value) {
  const auto* found = type.FindValueByNumber(value);
  if (found == nullptr) return std::to_string(value);
  const size_t prefix = type.value(0)->name().rfind('_') + 1;
  return absl::AsciiStrToLower(Dashed(found->name().substr(prefix)));
}

int ParseEnum(const google::protobuf::EnumDescriptor& type,
              const std::string& text) {
  std::vector<std::string> names;
  for (int i = 1; i < type.value_count(); ++i) {
    names.push_back(ShortName(type, type.value(i)->number()));
    if (names.back() == absl::AsciiStrToLower(Dashed(text)))
      return type.value(i)->number();
  }
  Refuse(text, "one of " + absl::StrJoin(names, ", "));
}

void SetField(Message& message, const std::string& name,
              const std::string& text) {
  const FieldDescriptor* field = message.GetDescriptor()->FindFieldByName(name);
  const google::protobuf::Reflection& set = *message.GetReflection();
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_STRING:
      return set.SetString(&message, field, text);
    case FieldDescriptor::CPPTYPE_ENUM:
      return set.SetEnumValue(&message, field,
                              ParseEnum(*field->enum_type(), text));
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return SetMessage(*set.MutableMessage(&message, field), text);
    case FieldDescriptor::CPPTYPE_BOOL:
      if (bool flag; absl::SimpleAtob(text, &flag))
        return set.SetBool(&message, field, flag);
      Refuse(text, "true or false");
    case FieldDescriptor::CPPTYPE_DOUBLE:
      if (double x; absl::SimpleAtod(text, &x))
        return set.SetDouble(&message, field, x);
      Refuse(text, "a number");
    case FieldDescriptor::CPPTYPE_INT64:
      if (int64_t n; absl::SimpleAtoi(text, &n))
        return set.SetInt64(&message, field, n);
      Refuse(text, "a whole number");
    default:
      if (int n; absl::SimpleAtoi(text, &n))
        return set.SetInt32(&message, field, n);
      Refuse(text, "a whole number");
  }
}

CLI::Option* AddField(CLI::App& app, Message& message, const std::string& field,
                      const std::string& help, std::string names) {
  if (names.empty()) names = "--" + Dashed(field);
  const FieldDescriptor& descriptor =
      *message.GetDescriptor()->FindFieldByName(field);
  if (descriptor.cpp_type() == FieldDescriptor::CPPTYPE_BOOL) {
    return app.add_flag_function(
        names,
        [&message, field](int64_t on) {
          SetField(message, field, on > 0 ? "1" : "0");
        },
        help);
  }
  return app
      .add_option_function<std::string>(
          names,
          [&message, field](const std::string& text) {
            SetField(message, field, text);
          },
          help)
      ->type_name(TypeName(descriptor));
}

void AddSelectorOptions(CLI::App& app, v1::Selector& selector, bool with_text) {
  AddField(app, selector, "locator",
           "Such as 'text=Sign in', testid=submit or @e5", "LOCATOR");
  const google::protobuf::Descriptor& criteria = *v1::Selector::descriptor();
  for (int i = 0; i < criteria.field_count(); ++i) {
    const std::string name(criteria.field(i)->name());
    if (name == "locator" || name == "size" || name == "relations" ||
        (name == "text" && !with_text))
      continue;
    AddField(app, selector, name, "")
        ->group("Criteria (all must hold; a flag also takes =false)");
  }
}

}  // namespace uiwire::cli
