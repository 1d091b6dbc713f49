#include <google/protobuf/util/json_util.h>

#include <nlohmann/json.hpp>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/cli/commands.h"
#include "client/cli/options.h"
#include "client/cli/print.h"
#include "client/cli/progress.h"

namespace uiwire::cli {
namespace {

using Json = nlohmann::json;

// A JSON library keeps the last of two equal keys, which would drop a step's
// first half without a word.
Json ParseWithoutRepeatedKeys(const std::string& text,
                              const std::string& path) {
  if (absl::StartsWith(text, "\xFF\xFE") ||
      absl::StartsWith(text, "\xFE\xFF")) {
    throw Failure(kBadInput, path + ": the file is UTF-16; save it as UTF-8");
  }
  std::vector<std::set<std::string>> open_objects;
  try {
    return Json::parse(
        text, [&](int, Json::parse_event_t event, const Json& parsed) {
          if (event == Json::parse_event_t::object_start)
            open_objects.emplace_back();
          if (event == Json::parse_event_t::object_end) open_objects.pop_back();
          if (event == Json::parse_event_t::key &&
              !open_objects.back().insert(parsed.get<std::string>()).second) {
            throw Failure(kBadInput, path + ": the key " + parsed.dump() +
                                         " is given twice");
          }
          return true;
        });
  } catch (const Json::exception& error) {
    const std::string what = error.what();
    throw Failure(kBadInput, path + ": " + what.substr(what.find("] ") + 2));
  }
}

// Empty if `json` fits `message`.
std::string Misfit(const Json& json, google::protobuf::Message& message) {
  if (!json.is_object())
    return "expected an object, not " + json.dump().substr(0, 40);
  const auto status =
      google::protobuf::util::JsonStringToMessage(json.dump(), &message);
  return status.ok() ? "" : std::string(status.message());
}

// Protobuf's errors do not always say where, so this narrows a mistake down to
// the deepest field that fails on its own.
std::string Locate(const Json& json, const google::protobuf::Message& type,
                   const std::string& path) {
  const std::unique_ptr<google::protobuf::Message> scratch(type.New());
  const Json fields = json.is_object() ? json : Json::object();
  for (const auto& [key, value] : fields.items()) {
    const std::string problem = Misfit({{key, value}}, *scratch);
    if (problem.empty()) continue;
    const std::string here = absl::StrCat(path, path.empty() ? "" : ".", key);
    const auto* field = type.GetDescriptor()->FindFieldByName(key);
    if (field == nullptr)
      field = type.GetDescriptor()->FindFieldByCamelcaseName(key);
    if (field == nullptr) {
      std::string known;
      for (int i = 0; i < type.GetDescriptor()->field_count(); ++i) {
        absl::StrAppend(&known, i == 0 ? "" : ", ",
                        type.GetDescriptor()->field(i)->name());
      }
      return absl::StrCat(here, ": unknown field; the fields here are ", known);
    }
    if (field->message_type() == google::protobuf::Duration::descriptor()) {
      return absl::StrCat(here, ": ", value.dump(),
                          " is not a duration such as \"0.5s\"");
    }
    if (field->message_type() == nullptr || field->is_map()) {
      return absl::StrCat(here, ": ", problem);
    }
    const auto& inner =
        *google::protobuf::MessageFactory::generated_factory()->GetPrototype(
            field->message_type());
    if (!field->is_repeated()) return Locate(value, inner, here);
    for (size_t i = 0; value.is_array() && i < value.size(); ++i) {
      if (Misfit(value[i],
                 *std::unique_ptr<google::protobuf::Message>(inner.New()))
              .empty()) {
        continue;
      }
      if (here == "steps")
        return absl::StrCat("step ", i + 1, ": ", Locate(value[i], inner, ""));
      return Locate(value[i], inner, absl::StrCat(here, "[", i, "]"));
    }
    return absl::StrCat(here, ": expected a list");
  }
  return absl::StrCat(path, path.empty() ? "" : ": ", Misfit(json, *scratch));
}

// The inspector records this in place of a password.
void RefusePlaceholder(const v1::BatchRequest& batch, const std::string& name) {
  constexpr char kPlaceholder[] = "<password>";
  for (int i = 0; i < batch.steps_size(); ++i) {
    const v1::UiAction& action = batch.steps(i).act().action();
    if (action.fill().text() != kPlaceholder &&
        action.type().text() != kPlaceholder)
      continue;
    throw Failure(kBadInput,
                  absl::StrCat(name, ": step ", i + 1,
                               " still has the recording's ", kPlaceholder,
                               " placeholder; put the password in its place"));
  }
}

v1::BatchRequest ReadBatch(const std::string& path) {
  const std::string name = path == "-" ? "standard input" : path;
  Json json = ParseWithoutRepeatedKeys(ReadFile(path), name);
  if (json.is_array()) json = {{"steps", json}};
  v1::BatchRequest batch;
  if (!Misfit(json, batch).empty())
    throw Failure(kBadInput, name + ": " + Locate(json, batch, ""));
  RefusePlaceholder(batch, name);
  return batch;
}

void SaveImages(const google::protobuf::RepeatedPtrField<v1::StepResult>& steps,
                const std::string& folder) {
  for (const v1::StepResult& step : steps) {
    if (!step.has_screenshot()) continue;
    const bool is_png = step.screenshot().format() == v1::IMAGE_FORMAT_PNG;
    WriteFile(
        absl::StrCat(folder, "/step-", step.number(), is_png ? ".png" : ".jpg"),
        step.screenshot().image());
  }
}

// With an `images` folder, saves the pictures of the steps that ran, even if a
// later one fails.
v1::BatchResponse RunBatch(Session& session, v1::BatchRequest request,
                           const std::string& images) {
  session.Aim(request);
  std::optional<TaskFollower> follower;
  if (!request.background() &&
      std::ranges::any_of(request.steps(), &v1::Step::has_wait_for)) {
    follower.emplace(session, request.labels(),
                     [](const v1::TaskInfo& task, ProgressLine& line) {
                       if (task.has_wait_progress())
                         line.Show(task.wait_progress(),
                                   absl::StrCat("step ", task.step(), ": "));
                     });
  }
  v1::BatchResponse reply;
  const grpc::Status status =
      session.Try(&v1::UiService::Stub::Batch, request, reply);
  follower.reset();
  if (!images.empty()) {
    v1::GetTaskRequest failed;
    failed.set_task_id(
        GetErrorDetail(status).value_or(v1::ErrorDetail()).task_id());
    v1::GetTaskResponse kept;
    if (!failed.task_id().empty())
      session.Try(&v1::TaskService::Stub::GetTask, failed, kept);
    SaveImages(status.ok() ? reply.results() : kept.task().results(), images);
  }
  session.Check(status);
  if (request.evidence() == v1::EVIDENCE_EVERY_STEP)
    std::cerr << Printable(HowToSave(reply.task_id())) << "\n";
  return reply;
}

}  // namespace

void AddBatchCommand(CLI::App& app, Session& session) {
  Command<v1::BatchRequest> batch(
      app, "batch", "Run the steps of a JSON file in one turn",
      "  uiwire batch flow.json\n"
      R"(  echo '{"steps": [{"act": {"action": {"press": {"key": "home"}}}}]}' | uiwire batch)");
  const auto path = std::make_shared<std::string>("-");
  const auto images = std::make_shared<std::string>();
  batch.app.add_option("FILE", *path,
                       "A BatchRequest as JSON; - or none is standard input");
  batch.app
      .add_option("--images", *images, "Save screenshot steps in this folder")
      ->check(CLI::ExistingDirectory);
  AddField(batch.app, batch.request, "timeout",
           "For the whole batch (the file's, else 120s)");
  AddField(batch.app, batch.request, "background",
           "Print the task's id and return; see `uiwire tasks`");
  batch.Run([&session, path, images](const v1::BatchRequest& from_options) {
    v1::BatchRequest request = ReadBatch(*path);
    if (from_options.has_timeout())
      *request.mutable_timeout() = from_options.timeout();
    if (from_options.background()) request.set_background(true);
    const v1::BatchResponse reply = RunBatch(session, request, *images);
    session.Show(reply, [&] {
      if (request.background()) std::cout << reply.task_id() << "\n";
      if (reply.replayed()) std::cerr << kReplayed;
      for (const v1::StepResult& step : reply.results()) {
        PrintStepLine(step);
      }
    });
    for (const v1::StepResult& step : reply.results()) {
      session.Check(RequireWhole(step.dump()));
      session.Check(RequireWhole(step.find()));
    }
  });
}

}  // namespace uiwire::cli
