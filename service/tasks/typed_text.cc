#include "service/tasks/typed_text.h"

#include <algorithm>
#include <vector>

#include "absl/hash/hash.h"
#include "absl/strings/strip.h"
#include "service/base/text.h"
#include "service/screen/redact.h"
#include "uiwire/v1/ui.pb.h"

namespace uiwire::service {
namespace {

constexpr absl::string_view kHidden = "•••";

bool IsField(const v1::Element& element) {
  return element.role() == "input" && element.text() != element.hint();
}

}  // namespace

void TypedText::Remember(absl::string_view text) {
  // Shorter text, such as "1", would blot out half of every screen.
  constexpr size_t kShortest = 4;
  constexpr size_t kTracesKept = 96;
  const MutexLock lock(mutex_);
  // Messages show text on one line, and may cut it.
  for (const std::string& form :
       {std::string(absl::StripSuffix(OneLine(text, 24), "…")),
        OneLine(text, text.size()), std::string(text)}) {
    if (form.size() < kShortest) continue;
    const size_t hash = absl::Hash<absl::string_view>()(form);
    std::erase_if(traces_,
                  [&](const Trace& trace) { return trace.hash == hash; });
    traces_.push_front({form[0], form.size(), hash});
  }
  if (traces_.size() > kTracesKept) traces_.resize(kTracesKept);
}

void TypedText::Scrub(std::string& text) const {
  const MutexLock lock(mutex_);
  for (const Trace& trace : traces_) {
    for (size_t at = text.find(trace.first);
         at != std::string::npos && at + trace.size <= text.size();
         at = text.find(trace.first, at + 1)) {
      if (absl::Hash<absl::string_view>()(
              absl::string_view(text).substr(at, trace.size)) == trace.hash) {
        text.replace(at, trace.size, kHidden.data(), kHidden.size());
        at += kHidden.size() - 1;
      }
    }
  }
}

std::string TypedText::ScrubXml(absl::string_view xml) const {
  return RedactXml(xml, [this](std::string& words) { Scrub(words); });
}

void TypedText::Scrub(google::protobuf::Message& message) const {
  using google::protobuf::FieldDescriptor;
  if (auto* entry = dynamic_cast<v1::MapEntry*>(&message);
      entry && IsField(entry->element()) &&
      entry->label() == OneLine(entry->element().text(), 60)) {
    entry->clear_label();
  }
  if (auto* element = dynamic_cast<v1::Element*>(&message);
      element && IsField(*element)) {
    element->clear_text();
  }
  const google::protobuf::Reflection& access = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  access.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    const bool is_text = field->type() == FieldDescriptor::TYPE_STRING;
    // These are ours, and a PIN could occur in one by chance.
    const bool is_identifier =
        field->name() == "task_id" || field->name() == "serial" ||
        field->name() == "sha256" || field->name() == "key" ||
        field->name() == "role";
    if ((!is_text && field->message_type() == nullptr) || is_identifier)
      continue;
    const bool repeated = field->is_repeated();
    for (int i = 0; i < (repeated ? access.FieldSize(message, field) : 1);
         ++i) {
      if (!is_text) {
        Scrub(repeated ? *access.MutableRepeatedMessage(&message, field, i)
                       : *access.MutableMessage(&message, field));
        continue;
      }
      std::string text = repeated ? access.GetRepeatedString(message, field, i)
                                  : access.GetString(message, field);
      if (field->name() == "xml") {
        text = ScrubXml(text);
      } else {
        Scrub(text);
      }
      repeated ? access.SetRepeatedString(&message, field, i, std::move(text))
               : access.SetString(&message, field, std::move(text));
    }
  }
}

}  // namespace uiwire::service
