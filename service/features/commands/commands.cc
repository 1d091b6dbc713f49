#include "service/features/commands/commands.h"

#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "google/protobuf/util/json_util.h"
#include "service/base/text.h"

namespace uiwire::service {

absl::StatusOr<v1::ListTemplatesResponse> CommandPolicy::Templates() const {
  if (templates) return *templates;
  return Error(
             v1::REASON_FORBIDDEN,
             "templates are off, since the service has no --command_templates")
      .Remedy("Start uiwired with --command_templates=FILE.");
}

absl::StatusOr<v1::CommandTemplate> CommandPolicy::Template(
    const std::string& id) const {
  ASSIGN_OR_RETURN(const v1::ListTemplatesResponse all, Templates());
  std::vector<std::string> ids;
  for (const v1::CommandTemplate& preset : all.templates()) {
    if (preset.id() == id) return preset;
    ids.push_back(preset.id());
  }
  return InvalidField("template_id", "there is no template ", Quoted(id),
                      "; there are: ", absl::StrJoin(ids, ", "));
}

Roots CommandPolicy::WorkingFolders() const {
  return roots.folders().empty() ? *Roots::Parse({kScratchFolder}) : roots;
}

absl::Status CheckCommand(const std::string& command,
                          const std::string& field) {
  if (command.empty()) return InvalidField(field, "is required");
  if (command.size() > 32 << 10) return InvalidField(field, "is over 32 KiB");
  if (absl::StrContains(command, '\0')) return InvalidField(field, "holds NUL");
  return absl::OkStatus();
}

absl::StatusOr<v1::ListTemplatesResponse> ParseTemplates(
    const std::string& json) {
  v1::ListTemplatesResponse all;
  if (const auto parsed =
          google::protobuf::util::JsonStringToMessage(json, &all);
      !parsed.ok()) {
    return absl::InvalidArgumentError(OneLine(std::string(parsed.message())));
  }
  std::set<std::string> ids;
  for (v1::CommandTemplate& preset : *all.mutable_templates()) {
    const std::string path = absl::StrCat("templates[", ids.size(), "].");
    if (preset.id().empty() || !ids.insert(preset.id()).second)
      return InvalidField(path + "id", "is required, and must be its own");
    RETURN_IF_ERROR(CheckCommand(preset.command(), path + "command"));
    if (preset.working_directory().empty())
      preset.set_working_directory(kScratchFolder);
    if (preset.working_directory()[0] != '/')
      return InvalidField(path + "working_directory",
                          "is not an absolute path");
    if (!preset.has_timeout())
      *preset.mutable_timeout() = ToProto(kUsualTemplateTimeout);
    if (const Duration timeout = FromProto(preset.timeout());
        timeout <= 0s || timeout > 24 * 60min) {
      return InvalidField(path + "timeout",
                          "must be over 0s and at most 24 hours");
    }
  }
  return all;
}

}  // namespace uiwire::service
