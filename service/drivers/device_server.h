#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "service/drivers/device_connection.h"

namespace uiwire::service {

// A device as its source lists it.
struct Listing {
  bool operator==(const Listing& other) const {
    return std::tie(name, state_detail, model, attachment) ==
           std::tie(other.name, other.state_detail, other.model,
                    other.attachment);
  }

  std::string serial;
  std::string name;  // No other device on this host has it.
  v1::DeviceState state = v1::DEVICE_STATE_OFFLINE;
  std::string state_detail = "connecting";  // In the source's own words.
  std::string model;
  // If set, it is in a mode in which nothing works, and this says how to leave
  // it.
  std::string how_to_boot;
  bool has_twin = false;    // Another has its serial, which then names neither.
  uint64_t attachment = 0;  // Differs each time that it is plugged in.
  std::function<std::shared_ptr<DeviceConnection>()> connect;
};

using Listings = absl::StatusOr<std::vector<Listing>>;

// A server that says which devices are attached to it, as adb's does.
struct DeviceServer {
  std::string address;
  // Reports each whole list, or why there is none, until the result is
  // destroyed.
  std::function<std::shared_ptr<void>(std::function<void(const Listings&)>)>
      follow;
};

}  // namespace uiwire::service
