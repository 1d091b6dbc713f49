#pragma once

#include <stdexcept>
#include <string>

#include "google/protobuf/text_format.h"

namespace uiwire::service::test {

// A message from its text format.
template <typename Message>
Message Proto(const std::string& text) {
  Message message;
  if (!google::protobuf::TextFormat::ParseFromString(text, &message)) {
    throw std::invalid_argument("bad text format: " + text);
  }
  return message;
}

}  // namespace uiwire::service::test
