// Draws a window as an app would look.

#include <stb/stb_truetype.h>

#include <array>
#include <cmath>
#include <cstring>

#include "absl/strings/match.h"
#include "tests/sim/basics.h"
#include "tests/sim/process.h"
#include "tests/sim/view.h"

namespace uiwire::sim {
namespace {

using Color = std::array<uint8_t, 3>;

constexpr Color kWhite = {255, 255, 255};
constexpr Color kAccent = {26, 115, 232};
constexpr Color kInk = {32, 33, 36};
constexpr Color kFaint = {128, 134, 139};
constexpr Color kSurface = {232, 234, 237};

// Null on a host without the font, where text is drawn as bars.
const stbtt_fontinfo* Font() {
  static const stbtt_fontinfo* const font = []() -> const stbtt_fontinfo* {
    constexpr char kPath[] = "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf";
    if (!std::filesystem::exists(kPath)) return nullptr;
    static const std::string& file = *new std::string(ReadWholeFile(kPath));
    static stbtt_fontinfo parsed;
    return stbtt_InitFont(&parsed,
                          reinterpret_cast<const uint8_t*>(file.data()), 0) != 0
               ? &parsed
               : nullptr;
  }();
  return font;
}

Rect Inset(const Rect& r, int by) {
  return {r.left + by, r.top + by, r.right - by, r.bottom - by};
}

// Paints inside one clipping rectangle.
struct Brush {
  Image& image;
  Rect clip;

  void Blend(int x, int y, Color color, int alpha) const {
    if (!clip.Contains({x, y})) return;
    uint8_t* pixel = &image.pixels[3 * (y * image.width + x)];
    for (int i = 0; i < 3; ++i) pixel[i] += (color[i] - pixel[i]) * alpha / 255;
  }

  void Fill(const Rect& r, Color color, int radius = 0) const {
    const Rect shown = r.Intersect(clip);
    const Rect core = Inset(r, radius);
    for (int y = shown.top; y < shown.bottom; ++y) {
      const int dy = std::max({core.top - y, y + 1 - core.bottom, 0});
      uint8_t* pixel = &image.pixels[3 * (y * image.width + shown.left)];
      for (int x = shown.left; x < shown.right; ++x, pixel += 3) {
        if (dy == 0 || (x >= core.left && x < core.right)) {
          std::memcpy(pixel, color.data(), 3);
        } else {
          const double beyond =
              std::hypot(std::max(core.left - x, x + 1 - core.right), dy) -
              radius;
          Blend(x, y, color, 255 * std::clamp(1 - beyond, 0.0, 1.0));
        }
      }
    }
  }

  // On one line, at the left or in the middle of `r`, and shrunk to fit.
  void Write(absl::string_view text, const Rect& r, Color color,
             bool centered) const {
    const stbtt_fontinfo* font = Font();
    if (text.empty() || r.empty()) return;
    if (font == nullptr)
      return Fill({r.left, r.center().y - 8, r.right, r.center().y + 8}, color);
    std::vector<std::pair<char32_t, int>> glyphs;  // With where each starts.
    int width = 0;
    while (!text.empty() && glyphs.size() < 200) {
      int advance = 0;
      glyphs.emplace_back(TakeCharacter(text), width);
      stbtt_GetCodepointHMetrics(font, glyphs.back().first, &advance, nullptr);
      width += advance;
    }
    const float scale = std::min(
        stbtt_ScaleForPixelHeight(font, std::min(52.0, r.height() * 0.7)),
        1.0F * r.width() / std::max(width, 1));
    const int left = centered ? r.center().x - width * scale / 2 : r.left;
    const int baseline =
        r.center().y + scale / stbtt_ScaleForPixelHeight(font, 1) * 0.3;
    for (const auto& [character, start] : glyphs) {
      int w = 0, h = 0, dx = 0, dy = 0;
      uint8_t* ink = stbtt_GetCodepointBitmap(font, scale, scale, character, &w,
                                              &h, &dx, &dy);
      for (int i = 0; i < w * h; ++i)
        Blend(left + start * scale + dx + i % w, baseline + dy + i / w, color,
              ink[i]);
      stbtt_FreeBitmap(ink, nullptr);
    }
  }
};

void DrawToggle(const View& view, const Brush& brush) {
  const Rect& r = view.bounds;
  const int y = r.center().y;
  if (absl::EndsWith(view.type, "Switch")) {
    brush.Fill({r.right - 120, y - 32, r.right, y + 32},
               view.checked ? kAccent : kFaint, 32);
    const int knob = r.right - (view.checked ? 32 : 88);
    brush.Fill({knob - 24, y - 24, knob + 24, y + 24}, kWhite, 24);
    return brush.Write(view.text, {r.left, r.top, r.right - 140, r.bottom},
                       kInk, false);
  }
  const Rect box = {r.left + 4, y - 28, r.left + 60, y + 28};
  brush.Fill(box, view.checked ? kAccent : kFaint, 8);
  view.checked ? brush.Write("✓", Inset(box, -8), kWhite, true)
               : brush.Fill(Inset(box, 5), kWhite, 4);
  brush.Write(view.text, {r.left + 90, r.top, r.right, r.bottom}, kInk, false);
}

void Draw(const View& view, const Rect& clip, Image& image) {
  const Rect& r = view.bounds;
  const Brush brush = {image, r.Intersect(clip)};
  const int radius = std::min(r.width(), r.height()) / 5;
  if (view.checkable) {
    DrawToggle(view, brush);
  } else if (absl::EndsWith(view.type, "Button")) {
    brush.Fill(r, view.enabled ? kAccent : Color{200, 200, 200}, radius);
    brush.Write(view.text, Inset(r, 6), kWhite, true);
  } else if (view.field != nullptr) {
    brush.Fill(r, view.focused ? kAccent : kSurface, radius);
    brush.Fill(Inset(r, 4), kSurface, std::max(radius - 4, 0));
    brush.Write(ShownText(view, Dialect::kUiAutomator),
                {r.left + 32, r.top, r.right - 32, r.bottom},
                view.field->empty() ? kFaint : kInk, false);
  } else if (absl::EndsWith(view.type, "ProgressBar")) {
    brush.Fill(r, kAccent, std::min(r.width(), r.height()) / 2);
    brush.Fill(Inset(r, 14), kWhite, std::min(r.width(), r.height()) / 2 - 14);
  } else {
    if (view.on_gesture) brush.Fill(r, kSurface, 16);
    brush.Write(view.text, r, kInk, false);
  }
  for (const View& child : view.children)
    Draw(child, view.on_scroll ? brush.clip : clip, image);
}

}  // namespace

std::string RenderPng(const Window& window) {
  Image image = {kDisplay.width(), kDisplay.height(),
                 std::vector<uint8_t>(3 * kDisplay.area(), 96)};
  Brush{image, kDisplay}.Fill(window.root.bounds, kWhite);
  Draw(window.root, kDisplay, image);
  if (window.has_keyboard) {
    const Brush brush = {image, kKeyboard};
    brush.Fill(kKeyboard, kSurface);
    for (int top = kKeyboard.top + 40; top < kKeyboard.bottom - 200;
         top += 180) {
      for (int left = 10; left < kKeyboard.right - 100; left += 107)
        brush.Fill({left, top, left + 97, top + 150}, kWhite, 12);
    }
  }
  return EncodePng(image).value();
}

}  // namespace uiwire::sim
