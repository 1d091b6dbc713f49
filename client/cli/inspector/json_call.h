#pragma once

#include <functional>
#include <string>

#include "client/cli/session.h"

namespace uiwire::cli {

// Makes one call of UiService, DeviceService or TaskService from its request as
// JSON. `send` gets each line of the answer: `{"reply": ...}` for each message,
// then `{"done": true}` or `{"error": ...}`, and an empty line in each quiet
// second. If it returns false, the call is cancelled. Threads: any.
void CallWithJson(Session& session, const std::string& service,
                  const std::string& method, const std::string& request,
                  const std::function<bool(const std::string&)>& send);

}  // namespace uiwire::cli
