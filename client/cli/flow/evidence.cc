#include "client/cli/flow/evidence.h"

#include <deque>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "google/protobuf/util/time_util.h"

namespace uiwire::cli::flow {
namespace {

constexpr Millis kEvidenceTime{8000};

std::string TakeJpeg(Phone& phone) {
  v1::ScreenshotRequest request;
  request.set_format(v1::IMAGE_FORMAT_JPEG);
  request.set_max_width(720);
  *request.mutable_timeout() = ToDuration(kEvidenceTime);
  return phone.Call(&v1::UiService::Stub::Screenshot, request).image();
}

std::string ReadTree(Phone& phone) {
  v1::DumpRequest request;
  request.set_include_nodes(true);
  request.set_max_nodes(5000);
  *request.mutable_timeout() = ToDuration(kEvidenceTime);
  const v1::DumpResponse dump = phone.Call(&v1::UiService::Stub::Dump, request);
  std::string tree;
  for (const v1::Node& node : dump.nodes())
    absl::StrAppend(&tree, std::string(2 * node.depth(), ' '),
                    DescribeElement(node.element()), "\n");
  return tree;
}

std::string ReadLogTail(Phone& phone, absl::Time since) {
  constexpr size_t kLinesKept = 500;
  v1::WatchLogsRequest request;
  request.set_no_follow(true);
  *request.mutable_since() =
      google::protobuf::util::TimeUtil::MicrosecondsToTimestamp(
          absl::ToUnixMicros(since));
  phone.session().Aim(request);
  std::deque<std::string> lines;
  phone.Send([&](grpc::ClientContext& context) {
    lines.clear();
    context.set_deadline(std::chrono::system_clock::now() + kEvidenceTime);
    const auto stream = v1::DeviceService::Stub(phone.session().channel())
                            .WatchLogs(&context, request);
    for (v1::WatchLogsResponse event; stream->Read(&event);) {
      for (const v1::LogEntry& entry : event.entries())
        lines.push_back(FormatLogEntry(entry));
      while (lines.size() > kLinesKept) lines.pop_front();
    }
    return stream->Finish();
  });
  return absl::StrJoin(lines, "\n");
}

}  // namespace

Evidence CollectEvidence(Phone& phone, absl::Time since) {
  bool is_lost = false;
  const auto attempt = [&](const std::function<std::string()>& read,
                           bool says_why) -> std::string {
    try {
      return is_lost ? "" : read();
    } catch (const StepFailure& failure) {
      is_lost = failure.kind >= StepFailure::kPhoneLost;
      return says_why ? "It could not be read: " + failure.message : "";
    }
  };
  return {attempt([&] { return TakeJpeg(phone); }, false),
          attempt([&] { return ReadTree(phone); }, true),
          attempt([&] { return ReadLogTail(phone, since); }, true)};
}

}  // namespace uiwire::cli::flow
