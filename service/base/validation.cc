#include "service/base/validation.h"

#include <climits>
#include <vector>

#include "google/protobuf/descriptor.h"
#include "google/protobuf/unknown_field_set.h"
#include "re2/re2.h"
#include "service/base/text.h"

namespace uiwire::service {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

absl::Status Unknown(absl::string_view field, absl::string_view what,
                     int number) {
  return InvalidField(field, "unknown ", what, " ", number)
      .Remedy("The client is newer than the service: upgrade uiwired.");
}

absl::Status RefuseUnknownIn(const Message& message, const std::string& path) {
  const Reflection& reflection = *message.GetReflection();
  if (const auto& unknown = reflection.GetUnknownFields(message);
      !unknown.empty()) {
    return Unknown(path.empty() ? "request" : path, "field number",
                   unknown.field(0).number());
  }
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    if (field->enum_type() == nullptr && field->message_type() == nullptr)
      continue;
    const bool repeated = field->is_repeated();
    for (int i = 0; i < (repeated ? reflection.FieldSize(message, field) : 1);
         ++i) {
      const std::string here =
          absl::StrCat(path, path.empty() ? "" : ".", field->name(),
                       repeated ? absl::StrCat("[", i, "]") : "");
      if (field->message_type() != nullptr) {
        RETURN_IF_ERROR(RefuseUnknownIn(
            repeated ? reflection.GetRepeatedMessage(message, field, i)
                     : reflection.GetMessage(message, field),
            here));
        continue;
      }
      const int value = repeated
                            ? reflection.GetRepeatedEnumValue(message, field, i)
                            : reflection.GetEnumValue(message, field);
      if (field->enum_type()->FindValueByNumber(value) == nullptr) {
        return Unknown(here, "enum value", value);
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Duration> CheckDuration(const std::string& field, bool is_set,
                                       const google::protobuf::Duration& value,
                                       const DurationRule& rule) {
  if (!is_set) return rule.unset;
  const Duration duration = FromProto(value);
  if (duration >= rule.least && duration <= rule.most) return duration;
  return InvalidField(
      field, "must be ", rule.least == kOverZero ? "over " : "at least ",
      FormatSeconds(rule.least), " and at most ", FormatSeconds(rule.most),
      ", and is ", FormatSeconds(duration));
}

absl::StatusOr<int> CheckNumber(const std::string& field, bool is_set,
                                int value, int unset, int least, int most) {
  if (!is_set) return unset;
  if (value >= least && value <= most) return value;
  return InvalidField(field, "must be from ", least,
                      most == INT_MAX ? "" : absl::StrCat(" to ", most),
                      ", and is ", value);
}

absl::StatusOr<size_t> CheckReplyLimit(int max_reply_bytes) {
  if (max_reply_bytes < 0)
    return InvalidField("max_reply_bytes", "is negative");
  return max_reply_bytes == 0 ? 4 << 20 : max_reply_bytes;
}

absl::Status CheckLabels(
    const google::protobuf::Map<std::string, std::string>& labels) {
  if (labels.size() > 32) return InvalidField("labels", "has over 32 entries");
  for (const auto& [key, value] : labels) {
    if (key.empty() || key.size() > 256 || value.size() > 256) {
      return InvalidField("labels",
                          "a key is 1 to 256 bytes, and a value at most 256");
    }
  }
  return absl::OkStatus();
}

absl::Status RefuseUnknown(const Message& request) {
  return RefuseUnknownIn(request, "");
}

absl::Status CheckPackage(const std::string& package,
                          const std::string& field) {
  static const RE2& name = *new RE2(R"([A-Za-z][\w-]*(\.[\w-]+)*)");
  if (package.size() <= 255 && RE2::FullMatch(package, name))
    return absl::OkStatus();
  return InvalidField(field, Quoted(package),
                      " is not a package name such as com.example.app");
}

}  // namespace uiwire::service
