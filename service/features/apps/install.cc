#include "service/features/apps/install.h"

#include "service/base/digest.h"
#include "service/base/validation.h"
#include "service/calls/session.h"
#include "service/calls/upload.h"
#include "service/drivers/apps.h"
#include "service/storage/temp_file.h"

namespace uiwire::service {
namespace {

// An app's files, on this host's disk.
struct ReceivedApp {
  std::vector<Quota::Permit> room;
  std::vector<std::unique_ptr<TempFile>> files;
};

absl::StatusOr<ReceivedApp> ReceiveApp(const Session& session,
                                       const v1::InstallAppRequest& first,
                                       Feed<v1::InstallAppRequest>& rest,
                                       UploadSpace& space) {
  constexpr size_t kMostBytes = size_t{4} << 30;
  constexpr size_t kMostFiles = 100;
  constexpr size_t kReservation = 1 << 20;
  ReceivedApp app;
  std::optional<Sha256> digest;
  if (!first.sha256().empty()) digest.emplace();
  size_t bytes = 0;
  for (v1::InstallAppRequest message = first;;) {
    if (app.files.empty() ||
        (message.next_file() && app.files.back()->size() > 0)) {
      ASSIGN_OR_RETURN(app.files.emplace_back(),
                       TempFile::Create(space.folder));
    }
    bytes += message.content().size();
    if (bytes > kMostBytes || app.files.size() > kMostFiles)
      return Error(v1::REASON_TOO_LARGE, "an install has at most ", kMostFiles,
                   " APKs and 4 GiB");
    while (app.room.size() * kReservation < bytes) {
      ASSIGN_OR_RETURN(
          app.room.emplace_back(),
          space.bytes.Take(session.call.context->identity()->account(),
                           kReservation));
    }
    RETURN_IF_ERROR(app.files.back()->Append(message.content()));
    if (digest) digest->Add(message.content());
    if (message.last()) break;
    ASSIGN_OR_RETURN(message,
                     NextOfUpload(session.call, rest, session.deadline));
    std::vector<const google::protobuf::FieldDescriptor*> fields;
    message.GetReflection()->ListFields(message, &fields);
    if (std::ssize(fields) >
        !message.content().empty() + message.next_file() + message.last())
      return InvalidField("request",
                          "after the first message, only content, next_file "
                          "and last may be set");
  }
  if (!digest || first.sha256() == digest->Finish()) return app;
  return InvalidField("sha256",
                      "is not that of the bytes sent; nothing was installed");
}

}  // namespace

absl::StatusOr<Plan<v1::InstallAppResponse>> PlanInstall(
    const v1::InstallAppRequest& first,
    std::shared_ptr<Feed<v1::InstallAppRequest>> rest, UploadSpace& space) {
  if (!first.idempotency_key().empty() && first.sha256().empty() &&
      !first.last())
    return InvalidField("sha256", "is required with an idempotency_key");
  ASSIGN_OR_RETURN(
      const Duration timeout,
      CHECKED_DURATION("", first, timeout, {10min, kOverZero, 60min}));
  const auto install =
      [rest, &space,
       kept = std::make_shared<const v1::InstallAppRequest>(first)](
          Apps& apps,
          const Session& session) -> absl::StatusOr<v1::InstallAppResponse> {
    ASSIGN_OR_RETURN(const ReceivedApp received,
                     ReceiveApp(session, *kept, *rest, space));
    const Call& call = session.call;
    Installation installation = {{}, *kept, [&](const std::string& words) {
                                   call.store->NoteSeen(*call.record, words,
                                                        nullptr);
                                 }};
    installation.before_adding =
        [&](const std::string& package,
            const absl::Status& doubt) -> absl::Status {
      if (doubt.ok())
        return call.observer->BeforeAdding(call, {Note::kAddedApp, package});
      // It could not be told whether to remove it for the next caller.
      if (call.lease_id.empty() || call.context->identity()->name.empty())
        return absl::OkStatus();
      return Error(doubt).Prefix("nothing was installed, since ");
    };
    for (const auto& file : received.files)
      installation.files.push_back(
          {file->path(), file->size(),
           [&file](size_t at) { return ReadPiece(file->fd(), at); }});
    ASSIGN_OR_RETURN(const Installed installed,
                     apps.Install(installation, session.gate));
    return installed.outcome.AddTo(installed.app);
  };
  return PlanWithPart<v1::InstallAppResponse, Apps>(Queue::kTransfers, timeout,
                                                    install);
}

v1::TaskInfo DescribeTask(const v1::InstallAppRequest&) {
  return NewTask(v1::TASK_KIND_APP, "install an app");
}

}  // namespace uiwire::service
