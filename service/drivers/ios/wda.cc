#include "service/drivers/ios/wda.h"

#include <thread>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "service/base/text.h"
#include "service/base/thread_pool.h"
#include "service/drivers/ios/wda_input.h"
#include "service/drivers/ios/wda_launcher.h"
#include "service/drivers/ios/wda_settings.h"
#include "service/screen/system_screens.h"

namespace uiwire::service {
namespace {

// iOS fails a whole read of a tree that is deeper than about 62 levels.
constexpr int kLowerDepthLimits[] = {60, 56, 50};

// With a level to spare, since WebDriverAgent's count may differ from ours by
// one.
bool ReachesDepth(const Screen& screen, int limit) {
  return std::ranges::any_of(screen.nodes(), [&](const Node& node) {
    return node.depth + 2 >= limit;
  });
}

class WdaDriver final : public DeviceConnection, private Driver {
 public:
  explicit WdaDriver(const WdaAddress& address) : address_(address) {}

  bool Offers(v1::Driver driver) const override {
    return driver == v1::DRIVER_WDA;
  }
  Driver& driver() override { return *this; }
  Launcher& launcher() override { return *launcher_; }
  Settings& settings() override { return *settings_; }

  Reading Capture() override { return ReadingOf(ReadScreen(), v1::DRIVER_WDA); }

  // A capture has them all.
  std::optional<std::vector<Window>> ListWindows() override {
    return std::vector<Window>();
  }

  absl::Status Check(const Input& input) override {
    return input_.Check(input);
  }

  absl::Status Send(const Input& input, const Gate& gate) override {
    RETURN_IF_ERROR(Check(input));
    RETURN_IF_ERROR(LearnScale());
    if (GoesHome(input)) RETURN_IF_ERROR(Prefer(kSpringboard));
    return input_.Send(input, scale_, gate);
  }

  std::optional<Rect> Display() override {
    const Json screen = ValueOf(client_.Read("~/wda/screen")).value_or(Json());
    if (!screen.contains("screenSize")) return std::nullopt;
    const auto pixels = [&](const char* side) {
      return static_cast<int>(std::clamp(
          NumberIn(screen["screenSize"], side) * NumberIn(screen, "scale"), 0.0,
          1e6));
    };
    const Rect display = {0, 0, pixels("width"), pixels("height")};
    return display.empty() ? std::nullopt : std::optional(display);
  }

  // The agent is the operator's, and could not be started again from here.
  void Stop() override {
    if (prefers_app_) Prefer("auto").IgnoreError();
  }

  absl::StatusOr<std::string> Screenshot(Duration limit) const override {
    ASSIGN_OR_RETURN(const Json encoded,
                     ValueOf(WdaClient(address_, interrupt_)
                                 .Read("/screenshot", nullptr, Now() + limit)));
    std::string png;
    if (encoded.is_string() &&
        absl::Base64Unescape(encoded.get_ref<const std::string&>(), &png) &&
        !png.empty())
      return png;
    return Error(v1::REASON_BACKEND_ERROR,
                 "WebDriverAgent gave no whole picture")
        .Retryable(true)
        .Remedy("Wake the display.");
  }

  absl::StatusOr<DeviceFacts> Describe(Duration limit) const override {
    using enum Capability;
    DeviceFacts facts = {
        "", {v1::DRIVER_WDA}, {kDrag, kPinch, kUnicodeText, kMovingScreens}};
    const Json status = ValueOf(WdaClient(address_, interrupt_)
                                    .Read("/status", nullptr, Now() + limit))
                            .value_or(Json());
    if (status.contains("os"))
      facts.os_version = OneLine(StringIn(status["os"], "version"), 40);
    return facts;
  }

  void Interrupt() override { interrupt_.Raise(); }

 private:
  absl::Status LearnScale() {
    if (scale_ > 0) return absl::OkStatus();
    ASSIGN_OR_RETURN(const Json screen, ValueOf(client_.Read("~/wda/screen")));
    const double scale = NumberIn(screen, "scale");
    if (scale < 1 || scale > 10)
      return Error(v1::REASON_BACKEND_ERROR,
                   "WebDriverAgent did not give the screen's scale");
    scale_ = scale;
    return absl::OkStatus();
  }

  // Before a switch of apps, or the first read after it can stall for a minute.
  absl::Status Prefer(const std::string& app) {
    prefers_app_ = true;
    RETURN_IF_ERROR(
        ValueOf(
            client_.Read("~/appium/settings",
                         {{"settings", {{"defaultActiveApplication", app}}}}))
            .status());
    prefers_app_ = app != "auto";
    return absl::OkStatus();
  }

  absl::StatusOr<ScreenPtr> ReadScreen() {
    RETURN_IF_ERROR(LearnScale());
    if (prefers_app_) {
      // This read settles the switch, and is thrown away: it hides system
      // prompts.
      RETURN_IF_ERROR(
          client_.Read("~/source?excluded_attributes=visible,accessible")
              .status());
      RETURN_IF_ERROR(Prefer("auto"));
    }
    const Instant start = Now();
    ASSIGN_OR_RETURN(const Json source, ReadSource());
    if (!source.is_string())
      return Error(v1::REASON_BACKEND_ERROR,
                   "WebDriverAgent's source is not a string");
    const auto& xml = source.get_ref<const std::string&>();
    ASSIGN_OR_RETURN(const ScreenPtr screen,
                     plain_.Get(xml, [&](absl::string_view) {
                       return Screen::ParseWith(xml, {scale_});
                     }));
    if (Now() - start > 1s) RETURN_IF_ERROR(CheckStillInFront(*screen));
    if (ReachesDepth(*screen, WdaClient::kDepthLimit + 1)) {
      return Error(v1::REASON_TOO_LARGE, "the hierarchy reaches the limit of ",
                   WdaClient::kDepthLimit, " levels, so it may be cut");
    }
    ScreenFacts facts = {scale_};
    const bool is_lowered = client_.depth_limit() < WdaClient::kDepthLimit;
    facts.cut = is_lowered && ReachesDepth(*screen, client_.depth_limit());
    // The limit stays low only for as long as this same tree shows.
    too_deep_ =
        facts.cut && (!too_deep_ || too_deep_ == screen) ? screen : nullptr;
    ASSIGN_OR_RETURN(facts.focused, FindFocus(*screen));
    if (AppInFront(*screen) == kSpringboard) {
      ASSIGN_OR_RETURN(const WebDriverReply locked,
                       client_.Read("/wda/locked"));
      if (locked.value.is_boolean()) facts.locked = locked.value.get<bool>();
    }
    if (facts.focused == kNoNode && !facts.cut && !facts.locked) return screen;
    return with_facts_.Get(
        absl::StrCat(facts.focused, " ", facts.cut,
                     facts.locked ? *facts.locked : 2, xml),
        [&](absl::string_view) { return Screen::ParseWith(xml, facts); });
  }

  absl::StatusOr<Json> ReadSource() {
    if (client_.depth_limit() < WdaClient::kDepthLimit && !too_deep_)
      RETURN_IF_ERROR(client_.SetDepthLimit(WdaClient::kDepthLimit));
    absl::StatusOr<WebDriverReply> reply = client_.Read("~/source");
    for (const int lower : kLowerDepthLimits) {
      if (!reply.ok() ||
          !absl::StrContains(reply->message, "kAXErrorIllegalArgument"))
        break;
      if (lower >= client_.depth_limit()) continue;
      RETURN_IF_ERROR(client_.SetDepthLimit(lower));
      reply = client_.Read("~/source");
    }
    return ValueOf(std::move(reply));
  }

  // A read that stalled may be of the app that was in front before.
  absl::Status CheckStillInFront(const Screen& screen) {
    const absl::string_view shown = screen.size() == 0 ? "" : screen[0].package;
    ASSIGN_OR_RETURN(const Json active,
                     ValueOf(client_.Read("~/wda/activeAppInfo")));
    if (shown.empty() || shown == StringIn(active, "bundleId"))
      return absl::OkStatus();
    return Error(v1::REASON_UI_HIERARCHY_UNAVAILABLE, "a slow read showed ",
                 OneLine(shown), ", which is no longer in front");
  }

  // The source does not mark focus, and the active element has only an id, so
  // it is told from the other fields by its frame or else its name.
  absl::StatusOr<NodeId> FindFocus(const Screen& screen) {
    std::vector<NodeId> fields;
    for (NodeId id = 0; id < screen.size(); ++id) {
      if (screen[id].focusable) fields.push_back(id);
    }
    ASSIGN_OR_RETURN(const std::string active,
                     fields.empty() ? "" : ActiveElement(client_));
    if (active.empty()) return kNoNode;
    ASSIGN_OR_RETURN(const WebDriverReply frame,
                     client_.Read("~/element/" + active + "/rect"));
    if (frame.error.empty()) {
      const Json& r = frame.value;
      const auto differs = [&](int pixels, double points) {
        return std::abs(pixels / scale_ - points) > 2;
      };
      std::erase_if(fields, [&](NodeId id) {
        const Rect& b = screen[id].bounds;
        return differs(b.left, NumberIn(r, "x")) ||
               differs(b.top, NumberIn(r, "y")) ||
               differs(b.width(), NumberIn(r, "width"));
      });
    }
    // A screen that lies under another may have the very same field.
    if (fields.size() > 1)
      std::erase_if(fields, [&](NodeId id) { return !screen[id].visible; });
    if (fields.size() > 1) {
      ASSIGN_OR_RETURN(const WebDriverReply name,
                       client_.Read("~/element/" + active + "/attribute/name"));
      std::erase_if(fields, [&](NodeId id) {
        return name.value != std::string(screen[id].resource_id);
      });
    }
    return fields.size() == 1 ? fields[0] : kNoNode;
  }

  const WdaAddress address_;
  adb::Interrupt interrupt_;
  WdaClient client_{address_, interrupt_};
  WdaInput input_{client_};
  const std::unique_ptr<Launcher> launcher_ =
      WdaLauncher(client_, std::bind_front(&WdaDriver::Prefer, this));
  const std::unique_ptr<Settings> settings_ = WdaSettings(client_);
  ScreenCache plain_;
  ScreenCache with_facts_;
  ScreenPtr too_deep_;
  double scale_ = 0;
  bool prefers_app_ = false;
};

// Nothing announces an agent's death, so this asks. A slow read blocks /status
// too, so only a connection that fails, or a very long silence, is offline.
class WdaFollower {
 public:
  WdaFollower(const WdaAddress& address,
              const std::function<void(const FixedDevice::Presence&)>& report)
      : thread_([this, address, report] {
          NameThisThread("wda-status");
          WdaClient client(address, interrupt_);
          std::optional<FixedDevice::Presence> last;
          do {
            FixedDevice::Presence now = {ValueOf(client.Read("/status")).ok(),
                                         last ? last->model : ""};
            if (now.online && !(last && last->online))
              now.model = OneLine(
                  StringIn(
                      ValueOf(client.Read("/wda/device/info")).value_or(Json()),
                      "model"),
                  60);
            if (std::exchange(last, now) != now && !interrupt_.Wait(Now()))
              report(now);
          } while (!interrupt_.Wait(Now() + 1s));
        }) {}

  ~WdaFollower() { interrupt_.Raise(); }

 private:
  adb::Interrupt interrupt_;
  std::jthread thread_;
};

}  // namespace

absl::StatusOr<FixedDevice> WdaDevice(const std::string& name,
                                      const std::string& url) {
  ASSIGN_OR_RETURN(const WdaAddress address, WdaAddress::Parse(url));
  return FixedDevice{name,
                     name + "@wda",
                     v1::PLATFORM_IOS,
                     v1::DRIVER_WDA,
                     [address] { return std::make_shared<WdaDriver>(address); },
                     [address](const auto& report) {
                       return std::make_shared<WdaFollower>(address, report);
                     }};
}

}  // namespace uiwire::service
