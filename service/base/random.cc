#include "service/base/random.h"

#include <openssl/rand.h>

#include <cstdlib>

#include "absl/strings/escaping.h"

namespace uiwire::service {

std::string RandomHex(size_t bytes) {
  std::string random(bytes, '\0');
  if (RAND_bytes(reinterpret_cast<unsigned char*>(random.data()), bytes) != 1) {
    std::abort();  // Predictable ids would be worse than no service.
  }
  return absl::BytesToHexString(random);
}

}  // namespace uiwire::service
