#pragma once

#include "service/drivers/driver.h"
#include "service/screen/role.h"

namespace uiwire::service {

// Adds to a field whose text may be a placeholder, by replacing all of it. A
// placeholder is the one text that is still there when the field is emptied.
inline absl::Status AddToUnsureText(Driver& driver, const input::Text& text,
                                    const Gate& gate) {
  RETURN_IF_ERROR(driver.Send(input::Text{.replace = true}, gate));
  for (int tries = 0; tries < 3; ++tries) {
    const ScreenPtr screen = driver.Capture().screen.value_or(nullptr);
    const NodeId field = screen ? FocusedField(*screen) : kNoNode;
    if (field == kNoNode) continue;
    const bool is_placeholder = (*screen)[field].text == text.existing;
    return driver.Send(
        input::Text{
            .text = is_placeholder ? text.text : text.existing + text.text,
            .replace = true},
        gate);
  }
  return NotConfirmed(
             "text",
             "the field was emptied, to tell its text from its placeholder, "
             "and could not be read again; nothing was typed")
      .Remedy("Use fill with the whole text.");
}

}  // namespace uiwire::service
