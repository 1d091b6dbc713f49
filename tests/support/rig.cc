#include "tests/support/rig.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "absl/strings/match.h"
#include "service/base/error.h"

namespace uiwire::service::test {

Output RunProgram(const std::vector<std::string>& argv,
                  const std::string& input,
                  const std::vector<std::string>& environment) {
  sim::Process::Options options = {.argv = argv, .environment = environment};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const absl::string_view name(*variable, std::strcspn(*variable, "=") + 1);
    const bool replaced = std::ranges::any_of(
        environment,
        [&](const std::string& ours) { return absl::StartsWith(ours, name); });
    if (!replaced) options.environment.emplace_back(*variable);
  }
  sim::Fd files[3];
  for (int fd = 0; fd < 3; ++fd) {
    files[fd] = sim::Fd(memfd_create("stdio", MFD_CLOEXEC));
    options.stdio[fd] = files[fd].get();
  }
  sim::WriteAll(files[0].get(), input);
  lseek(files[0].get(), 0, SEEK_SET);
  const int exit_code = sim::Process(options).Wait();
  const auto written = [&](int fd) {
    return sim::ReadWholeFile(absl::StrCat("/proc/self/fd/", files[fd].get()));
  };
  return {exit_code, written(1), written(2)};
}

absl::Status FromGrpc(const grpc::Status& status) {
  v1::StatusDetails details;
  details.ParseFromString(status.error_details());
  details.set_code(status.error_code());
  details.set_message(status.error_message());
  return FromStatusDetails(details);
}

void PollUntil(const std::function<bool()>& holds) {
  for (const Instant limit = Now() + 60s; !holds();
       std::this_thread::sleep_for(3ms)) {
    if (Now() > limit) throw std::runtime_error("the awaited state never came");
  }
}

sim::Phone& Rig::AddPhone(const sim::PhoneOptions& options) {
  sim::Phone& phone = rack_.AddPhone(options);
  phone.Plug();
  if (service_) AwaitState(phone, v1::DEVICE_STATE_ONLINE);
  return phone;
}

void Rig::AwaitState(const sim::Phone& phone, v1::DeviceState state) {
  PollUntil([&] {
    const auto list =
        Call(&v1::DeviceService::Stub::ListDevices, v1::ListDevicesRequest());
    if (!list.ok()) return state == v1::DEVICE_STATE_UNSPECIFIED;
    for (const v1::DeviceInfo& device : list->devices()) {
      if (device.serial() == phone.serial()) return device.state() == state;
    }
    return state == v1::DEVICE_STATE_UNSPECIFIED;
  });
}

void Rig::StartService(const std::vector<std::string>& flags) {
  const sim::Fd log(open((rack_.folder() / "uiwired.log").c_str(),
                         O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644));
  sim::Process::Options options = {
      .argv = {sim::SiblingProgram("uiwired"), "--listen=" + address(),
               "--adb_server=" + rack_.endpoint().ToString(),
               "--state_dir=" + state_dir().string(),
               "--uiautomator2_apks=" + rack_.folder().string()},
      .stdio = {-1, log.get(), log.get()}};
  options.argv.insert(options.argv.end(), flags.begin(), flags.end());
  service_ = std::make_unique<sim::Process>(options);
  PollUntil([&] {
    if (service_->HasExited())
      throw std::runtime_error("uiwired exited: " + ServiceLog());
    return absl::StrContains(ServiceLog(), "listening on");
  });
  ConnectAs({}, LoggedAfter("listening on "));
}

int Rig::StopService(int signal) {
  const std::unique_ptr<sim::Process> service = std::move(service_);
  service->Signal(signal);
  const int exit_code = service->Wait();
  channel_ = nullptr;
  return exit_code;
}

std::string Rig::ServiceLog() const {
  return sim::ReadWholeFile(rack_.folder() / "uiwired.log");
}

std::string Rig::LoggedAfter(const std::string& prefix) const {
  const std::string log = ServiceLog();
  const size_t start = log.find(prefix) + prefix.size();
  return log.substr(start, log.find_first_of(" \"\n", start) - start);
}

std::string Rig::HttpGet(const std::string& path) const {
  const Output page =
      RunProgram({"curl", "-s", "--noproxy", "*", "-w", "%{stderr}%{http_code}",
                  LoggedAfter("metrics are served address=") + path});
  return page.err + " " + page.out;
}

double Rig::Metric(const std::string& series) const {
  const std::string page = HttpGet("/metrics");
  const size_t at = page.find("\n" + series + " ");
  return at == std::string::npos
             ? NAN
             : std::stod(page.substr(at + series.size() + 2, 30));
}

absl::StatusOr<v1::WaitResult> Rig::Wait(
    const v1::WaitForRequest& request,
    const std::function<void(const v1::WaitProgress&)>& on_progress) {
  grpc::ClientContext context;
  v1::UiService::Stub ui(channel_);
  v1::WaitResult result;
  RETURN_IF_ERROR(
      FromGrpc(WaitFor(ui, &context, request, &result, on_progress)));
  return result;
}

Output Rig::AdbShell(const sim::Phone& phone,
                     const std::string& command) const {
  return RunProgram({"adb", "-P", std::to_string(rack_.endpoint().port), "-s",
                     phone.serial(), "shell", command},
                    "", {"HOME=" + rack_.folder().string()});
}

}  // namespace uiwire::service::test
