#include "service/drivers/android/apps/manifest.h"
#include "service/base/validation.h"
#include "tests/fuzz/fuzz.h"

namespace uiwire::service::fuzz {

void Fuzz(absl::string_view input) {
  if (const absl::StatusOr<Manifest> manifest = ParseManifest(input);
      manifest.ok())
    Require(CheckPackage(manifest->package, "").ok(),
            "a package's name is safe in a command");
}

}  // namespace uiwire::service::fuzz
