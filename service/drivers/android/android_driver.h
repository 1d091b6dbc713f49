#pragma once

#include <algorithm>
#include "service/drivers/driver.h"

namespace uiwire::service {

// One way to read and drive an Android phone. Only one runs at a time, since
// Android allows one automation client. The methods are as in Driver.
// Threads: the device's worker.
class AndroidDriver {
 public:
  virtual ~AndroidDriver() = default;

  virtual v1::Driver name() const = 0;
  // Both are called often, and are quick when there is nothing to do.
  virtual absl::Status Start() { return absl::OkStatus(); }
  virtual void Stop() {}

  virtual Reading Capture() = 0;
  // Unset leaves it to the shell.
  virtual std::optional<std::vector<Window>> ListWindows() { return {}; }
  virtual absl::Status Check(const Input& input) = 0;
  virtual absl::Status Send(const Input& input, const Gate& gate) = 0;
  virtual absl::Status SendTo(const NodeHandle&, const Input&, const Gate&) {
    return NodeChanged();
  }
  virtual ScreenPtr ReadNode(const NodeHandle&) { return nullptr; }
  virtual bool HasFocus(const Node&) { return false; }

 protected:
  // Adds to a field whose text may be a placeholder, by replacing all of it. A
  // placeholder is the one text that is still there when the field is emptied.
  absl::Status AddToUnsureText(const input::Text& text, const Gate& gate) {
    RETURN_IF_ERROR(Send(input::Text{.replace = true}, gate));
    const absl::StatusOr<ScreenPtr> screen = Capture().screen;
    const bool is_placeholder =
        screen.ok() &&
        std::ranges::any_of((*screen)->nodes(), [&](const Node& node) {
          return node.focused && node.text == text.existing;
        });
    return Send(input::Text{.text = is_placeholder ? text.text
                                                   : text.existing + text.text,
                            .replace = true},
                gate);
  }
};

}  // namespace uiwire::service
