#pragma once

#include <optional>

#include "service/drivers/ios/wda_client.h"

namespace uiwire::service {

// Sends input through a WebDriverAgent. Ownership: borrows the client.
// Threads: one at a time.
class WdaInput {
 public:
  explicit WdaInput(WdaClient& client) : client_(client) {}

  absl::Status Check(const Input& input);

  // `input` must have passed Check().
  absl::Status Send(const Input& input, double pixels_per_point,
                    const Gate& gate);

 private:
  absl::Status Type(const input::Text& text, const Gate& gate);
  absl::Status Clear(const input::Text& text, const Gate& gate);
  absl::Status CheckTyped(const input::Text& text, const std::string& field);
  absl::Status SetValue(const input::Value& value, double pixels_per_point,
                        const Gate& gate);
  // The route of the element that has the keyboard.
  absl::StatusOr<std::string> FocusedField();
  // What a field shows, which for a password is bullets.
  absl::StatusOr<std::string> ValueIn(const std::string& field, bool password);

  static constexpr int kFullSpeed = 60;
  WdaClient& client_;
  int keys_a_second_ = kFullSpeed;  // Lower after the phone has dropped some.
  std::optional<bool> is_simulator_;
};

// The id of the element that has the keyboard, or empty.
absl::StatusOr<std::string> ActiveElement(WdaClient& client);

bool GoesHome(const Input& input);

}  // namespace uiwire::service
