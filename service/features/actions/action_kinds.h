// Each kind of action, checked and compiled. `field` is the action's own path,
// such as "action.tap".
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "service/features/actions/action_context.h"

namespace uiwire::service {

struct Action {
  // Does it, and returns its summary.
  std::function<absl::StatusOr<std::string>(ActionContext&)> run;
  // Input that not every driver can send. It is checked before any is sent.
  std::optional<Input> demands;
  // For a control: the API level that it needs, checked likewise.
  std::optional<int> oldest_sdk;
  // It does nothing before sending `demands`, so alone it needs no such check.
  bool only_sends = false;
};

// gestures.cc
absl::StatusOr<Action> PlanTap(const v1::TapAction& tap,
                               const std::string& field);
absl::StatusOr<Action> PlanSwipe(const v1::SwipeAction& swipe,
                                 const std::string& field);
absl::StatusOr<Action> PlanDrag(const v1::DragAction& drag,
                                const std::string& field);
absl::StatusOr<Action> PlanPinch(const v1::PinchAction& pinch,
                                 const std::string& field);

// `from` moved by `fraction` of `area` in `direction`, and kept inside `area`.
Point Moved(Point from, const Rect& area, v1::Direction direction,
            double fraction);

// scroll.cc
absl::StatusOr<Action> PlanScrollTo(const v1::ScrollToAction& scroll,
                                    const std::string& field);

// text_actions.cc
absl::StatusOr<Action> PlanType(const v1::TypeAction& type,
                                const std::string& field);
absl::StatusOr<Action> PlanFill(const v1::Selector& target,
                                const std::string& text,
                                const std::string& field);

// value_actions.cc
absl::StatusOr<Action> PlanSetValue(const v1::SetValueAction& set,
                                    const std::string& field);
absl::StatusOr<Action> PlanSetChecked(const v1::SetCheckedAction& set,
                                      const std::string& field);

// system_actions.cc
Action PlanHideKeyboard();
absl::StatusOr<Action> PlanPress(const v1::PressAction& press,
                                 const std::string& field);
absl::StatusOr<Action> PlanOpenUrl(const v1::OpenUrlAction& open,
                                   const std::string& field);
absl::StatusOr<Action> PlanStopApp(const v1::StopAppAction& stop,
                                   const std::string& field);

// app_actions.cc
absl::StatusOr<Action> PlanOpenApp(const v1::OpenAppAction& open,
                                   const std::string& field);
absl::StatusOr<Action> PlanClearApp(const v1::ClearAppAction& clear,
                                    const std::string& field);
absl::StatusOr<Action> PlanSetPermissions(const v1::SetPermissionsAction& set,
                                          const std::string& field);

// setting_actions.cc. `action` must be one of the settings.
absl::StatusOr<Action> PlanSetting(const v1::UiAction& action,
                                   const std::string& field);

// hardware_actions.cc
absl::StatusOr<Action> PlanHardwareAction(const v1::SetDisplayAction& control,
                                          const std::string& field);
absl::StatusOr<Action> PlanHardwareAction(const v1::SetVolumeAction& control,
                                          const std::string& field);
absl::StatusOr<Action> PlanHardwareAction(const v1::VibrateAction& control,
                                          const std::string& field);
absl::StatusOr<Action> PlanHardwareAction(
    const v1::ShowNotificationAction& control, const std::string& field);
absl::StatusOr<Action> PlanHardwareAction(
    const v1::SetFlashlightAction& control, const std::string& field);

}  // namespace uiwire::service
