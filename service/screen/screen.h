#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "service/screen/geometry.h"
#include "service/screen/window.h"

namespace uiwire::service {

// A position in document order.
using NodeId = int32_t;
inline constexpr NodeId kNoNode = -1;

enum class Role : uint8_t;
struct Page;

// One view, in the same terms whichever driver reported it. Its strings are
// valid UTF-8 and live as long as its Screen.
struct Node {
  absl::string_view text;  // Empty for a password.
  absl::string_view resource_id;
  absl::string_view class_name;
  absl::string_view package;
  absl::string_view content_desc;
  absl::string_view hint;
  absl::string_view test_id;  // Of a web element that has an id too.
  Rect bounds;
  Rect shown;  // The part of `bounds` on screen and inside its lists.
  NodeId parent = kNoNode;
  NodeId end = 0;  // One past the last descendant.
  int32_t depth = 0;
  int32_t index = 0;          // As the device numbers it among its siblings.
  int32_t drawing_order = 0;  // Among siblings; 0 when not reported.
  int32_t paint_order = 0;    // In its web page, from 1, if DevTools was read.
  int32_t password_length = 0;  // For clearing it, and for a flow's dots.
  int32_t window = -1;  // Its place in Screen::windows(). -1 for a toast.
  v1::WindowKind window_kind = v1::WINDOW_KIND_APP;
  // It is in an app's window or the active one, where selectors look by
  // default.
  bool in_front = true;
  bool has_bounds = false;
  bool visible = false;
  bool enabled = true;
  bool clickable = false;
  bool long_clickable = false;
  bool checkable = false;
  bool checked = false;
  bool focusable = false;
  bool focused = false;
  bool selected = false;
  bool scrollable = false;
  bool password = false;
  bool passes_touch = false;  // In a web page, to what is under it.
  bool showing_hint = false;  // `text` is the hint of an empty field.
  bool hint_known =
      false;  // `text` cannot be a hint that is not marked as one.
  bool is_echo =
      false;  // It only repeats the words of a control that holds it.
  std::optional<Role> stated_role;  // Where the class does not tell.
};

// A string that is left out of this would not outlive the parse.
inline constexpr absl::string_view Node::*kNodeStrings[] = {
    &Node::text,         &Node::resource_id, &Node::class_name, &Node::package,
    &Node::content_desc, &Node::hint,        &Node::test_id};

// What a driver knows of a screen, and a document of iOS does not say.
struct ScreenFacts {
  double pixels_per_point = 1;
  NodeId focused = kNoNode;
  std::optional<bool> locked;
  bool cut = false;  // The deepest levels were left out.
  // Those of its web views. Null unless DevTools was asked.
  std::shared_ptr<const std::vector<Page>> pages;
};

inline constexpr absl::string_view kIosTypePrefix = "XCUIElementType";

// A parsed hierarchy. Immutable, so any thread may read it.
class Screen {
 public:
  static constexpr size_t kMaxBytes = 16 << 20;
  static constexpr int kMaxDepth = 1000;

  // Parses one document, as found by FindDocument().
  //   TOO_LARGE         It is over kMaxBytes or kMaxDepth.
  //   INVALID_ARGUMENT  It is not a well-formed hierarchy.
  static absl::StatusOr<std::shared_ptr<const Screen>> ParseWith(
      absl::string_view document, const ScreenFacts& facts);
  static absl::StatusOr<std::shared_ptr<const Screen>> Parse(
      absl::string_view document) {
    return ParseWith(document, {});
  }

  // The document, with passwords blanked and invalid characters repaired.
  const std::string& xml() const { return xml_; }
  const std::vector<Node>& nodes() const { return nodes_; }
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  NodeId size() const { return static_cast<NodeId>(nodes_.size()); }
  int rotation() const { return rotation_; }
  const std::vector<Window>& windows() const { return windows_; }
  // Whether the document has every window, and not only the active one.
  bool has_all_windows() const { return has_all_windows_; }
  // False if it lists every window, and calls none of them active.
  bool has_active_window() const { return has_active_window_; }
  const ScreenFacts& facts() const { return facts_; }
  // As much of the display as the document tells of.
  const Rect& area() const { return area_; }

  bool IsInside(NodeId id, NodeId ancestor) const {
    return id > ancestor && id < nodes_[ancestor].end;
  }

 private:
  friend class ScreenBuilder;

  std::string xml_;
  std::string strings_;  // What the nodes point into.
  std::vector<Node> nodes_;
  std::vector<Window> windows_;
  bool has_all_windows_ = false;
  bool has_active_window_ = true;
  ScreenFacts facts_;
  int rotation_ = 0;
  Rect area_;
};

using ScreenPtr = std::shared_ptr<const Screen>;

// Whether such a tag holds nodes without being one.
bool IsWrapperTag(absl::string_view tag);

// Whether two screens differ only in the keyboard or in system windows.
bool ShowSameApps(const Screen& a, const Screen& b);

inline bool IsIos(const Node& node) {
  return absl::StartsWith(node.class_name, kIosTypePrefix);
}

// "Button" for "android.widget.Button" and "XCUIElementTypeButton".
inline absl::string_view ShortClassName(const Node& node) {
  return absl::StripPrefix(
      node.class_name.substr(node.class_name.rfind('.') + 1), kIosTypePrefix);
}

// "submit" for "com.example:id/submit".
inline absl::string_view BareId(const Node& node) {
  const size_t at = node.resource_id.find(":id/");
  return node.resource_id.substr(at == absl::string_view::npos ? 0 : at + 4);
}

// What a field holds: its text, unless that is only its hint.
inline absl::string_view FieldValue(const Node& node) {
  return node.showing_hint ? absl::string_view() : node.text;
}

}  // namespace uiwire::service
