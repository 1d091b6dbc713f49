#pragma once

#include <algorithm>
#include <cstdint>

namespace uiwire::service {

struct Point {
  int x = 0;
  int y = 0;

  bool operator==(const Point&) const = default;
};

// In screen pixels; `right` and `bottom` are exclusive.
struct Rect {
  // Coordinates stay within this, so that sums and widths cannot overflow.
  static constexpr int kLimit = 1'000'000'000;

  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;

  int width() const { return right - left; }
  int height() const { return bottom - top; }
  bool empty() const { return right <= left || bottom <= top; }
  int64_t area() const { return empty() ? 0 : int64_t{width()} * height(); }
  // Shifts, because division would round negative centres up.
  Point center() const { return {(left + right) >> 1, (top + bottom) >> 1}; }

  bool Contains(Point p) const {
    return p.x >= left && p.x < right && p.y >= top && p.y < bottom;
  }
  Rect Intersect(const Rect& other) const {
    return {std::max(left, other.left), std::max(top, other.top),
            std::min(right, other.right), std::min(bottom, other.bottom)};
  }
  // The smallest rectangle around both. An empty one adds nothing.
  Rect Union(const Rect& other) const {
    if (empty() || other.empty()) return empty() ? other : *this;
    return {std::min(left, other.left), std::min(top, other.top),
            std::max(right, other.right), std::max(bottom, other.bottom)};
  }
  bool Encloses(const Rect& other) const { return Intersect(other) == other; }
  bool Overlaps(const Rect& other) const { return !Intersect(other).empty(); }

  bool operator==(const Rect&) const = default;
};

}  // namespace uiwire::service
