#pragma once

#include <optional>
#include <string>
#include <vector>

namespace uiwire::sim {

// An APK with a real manifest and no code.
struct Apk {
  std::string package = "com.example.demo";
  std::string split;
  int version_code = 1;
  std::string version_name = "1.0";
  int min_sdk = 23;
  int target_sdk = 34;
  bool needs_splits = false;
  std::vector<std::string> permissions = {
      "android.permission.ACCESS_COARSE_LOCATION",
      "android.permission.ACCESS_FINE_LOCATION",
      "android.permission.CAMERA",
      "android.permission.INTERNET",
      "android.permission.POST_NOTIFICATIONS",
      "android.permission.SYSTEM_ALERT_WINDOW",
      "android.permission.VIBRATE"};
  std::string signer = "debug";  // Stands for its key. Empty is unsigned.
  std::string abi;               // Of its native code, if it has any.
};

// `padding` is how many bytes of nothing it also holds.
void WriteApk(const Apk& apk, const std::string& path, size_t padding = 0);
// It reads real ones too.
std::optional<Apk> ReadApk(const std::string& path);

}  // namespace uiwire::sim
