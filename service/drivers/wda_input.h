#pragma once

#include "service/drivers/wda_client.h"

namespace uiwire {

// Sends input through a WebDriverAgent. Ownership: borrows the client.
// Threads: one at a time.
class WdaInput {
 public:
  explicit WdaInput(WdaClient& client) : client_(client) {}

  static absl::Status Check(const Input& input);

  absl::Status Send(const Input& input, double pixels_per_point,
                    const Gate& gate);

 private:
  absl::Status Type(const input::Text& text, const Gate& gate);
  absl::Status TellFocusedField(const std::string& verb, const Json& body,
                                const Gate& gate, Duration takes,
                                std::string& field);

  WdaClient& client_;
  int keys_a_second_ = 60;  // Falls once the phone has dropped some.
};

// The id of the element that has the keyboard, or empty.
absl::StatusOr<std::string> ActiveElement(WdaClient& client);

// The app that `input` brings to the front, or empty if that is not known.
std::string AppAfter(const Input& input);

}  // namespace uiwire
