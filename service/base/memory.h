#pragma once

#include <malloc.h>

namespace uiwire::service {

// By default glibc hands a large screen's buffers back to the kernel and faults
// them in again for the next capture, which costs more than parsing it.
inline void KeepScreenSizedBuffers() {
#ifdef M_TRIM_THRESHOLD
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 8 << 20);
#endif
}

inline void ReturnFreeMemory() {
#ifdef M_TRIM_THRESHOLD
  malloc_trim(0);
#endif
}

}  // namespace uiwire::service
