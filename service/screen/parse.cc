// Screen::Parse: flattens the XML of `uiautomator dump` or of the UiAutomator2
// server. They differ in tag names and in which attributes they leave out.

#include <climits>
#include <cstring>
#include <pugixml.hpp>

#include "absl/strings/match.h"
#include "service/base/error.h"
#include "service/base/text.h"
#include "service/screen/repair.h"
#include "service/screen/screen.h"

namespace uiwire {
namespace {

constexpr Rect kWholePlane = {0, 0, Rect::kLimit, Rect::kLimit};

// Reads a number and then `terminator`, advancing `at` past both.
bool TakeNumber(const char*& at, char terminator, int& value) {
  const bool negative = *at == '-';
  at += negative;
  const char* first = at;
  int64_t magnitude = 0;
  for (; *at >= '0' && *at <= '9'; ++at) {
    magnitude = magnitude * 10 + (*at - '0');
    if (magnitude > int64_t{INT_MAX} + 1) return false;
  }
  magnitude = std::min<int64_t>(magnitude, Rect::kLimit);
  value = negative ? -magnitude : magnitude;
  return at != first && *at++ == terminator;
}

int NumberOrZero(const char* text) {
  int value = 0;
  return TakeNumber(text, '\0', value) ? value : 0;
}

bool ParseBounds(const char* at, Rect& bounds) {
  Rect r;
  const bool whole = *at++ == '[' && TakeNumber(at, ',', r.left) &&
                     TakeNumber(at, ']', r.top) && *at++ == '[' &&
                     TakeNumber(at, ',', r.right) &&
                     TakeNumber(at, ']', r.bottom) && *at == '\0';
  if (whole) bounds = r;
  return whole;
}

// Unrolled by the compiler. Most of a parse is spent matching names, and a
// call to strcmp for each would double it.
template <size_t N>
[[gnu::always_inline]] inline bool Is(const char* name,
                                      const char (&expected)[N]) {
#pragma GCC unroll 20
  for (size_t i = 0; i < N; ++i) {
    if (name[i] != expected[i]) return false;
  }
  return true;
}

// Returns false if the device says that the node is not displayed.
bool ReadAttributes(pugi::xml_node element, Node& node) {
  bool displayed = true;
  bool marks_hint = false;
  for (pugi::xml_attribute a = element.first_attribute(); a;
       a = a.next_attribute()) {
    const char* name = a.name();
    const auto flag = [&] { return *a.value() == 't'; };
    switch (*name) {
      case 'b':
        if (Is(name, "bounds")) {
          node.has_bounds = ParseBounds(a.value(), node.bounds);
        }
        break;
      case 'c':
        if (Is(name, "class")) node.class_name = a.value();
        if (Is(name, "clickable")) node.clickable = flag();
        if (Is(name, "checkable")) node.checkable = flag();
        if (Is(name, "checked")) node.checked = flag();
        if (Is(name, "content-desc")) node.content_desc = a.value();
        break;
      case 'd':
        if (Is(name, "displayed")) displayed = flag();
        if (Is(name, "drawing-order")) {
          node.drawing_order = NumberOrZero(a.value());
        }
        break;
      case 'e':
        if (Is(name, "enabled")) node.enabled = flag();
        break;
      case 'f':
        if (Is(name, "focusable")) node.focusable = flag();
        if (Is(name, "focused")) node.focused = flag();
        break;
      case 'h':
        if (Is(name, "hint")) {
          node.hint = a.value();
          node.hint_known = true;
        }
        break;
      case 'i':
        if (Is(name, "index")) node.index = NumberOrZero(a.value());
        break;
      case 'l':
        if (Is(name, "long-clickable")) node.long_clickable = flag();
        break;
      case 'p':
        if (Is(name, "package")) node.package = a.value();
        if (Is(name, "password")) node.password = flag();
        break;
      case 'r':
        if (Is(name, "resource-id")) node.resource_id = a.value();
        break;
      case 's':
        if (Is(name, "scrollable")) node.scrollable = flag();
        if (Is(name, "selected")) node.selected = flag();
        if (Is(name, "showing-hint")) {
          node.showing_hint = flag();
          node.hint_known = marks_hint = true;
        }
        break;
      case 't':
        if (Is(name, "text")) node.text = a.value();
        break;
      case 'v':
        if (Is(name, "visible-to-user")) displayed = flag();
        break;
      default:
        break;
    }
  }
  if (!marks_hint) {
    node.showing_hint = !node.hint.empty() && node.text == node.hint;
  }
  return displayed;
}

// Tags that hold nodes without being one.
bool IsWrapper(const char* tag) {
  return Is(tag, "hierarchy") || Is(tag, "displays") || Is(tag, "display") ||
         Is(tag, "window");
}

}  // namespace

class ScreenBuilder {
 public:
  explicit ScreenBuilder(Screen& screen) : screen_(screen) {}

  absl::Status Build(absl::string_view document) {
    screen_.xml_ = RepairCharacters(document);
    screen_.strings_ = screen_.xml_;
    pugi::xml_document tree;
    // With no other option, a line break inside a value stays a line break.
    const pugi::xml_parse_result parsed = tree.load_buffer_inplace(
        screen_.strings_.data(), screen_.strings_.size(),
        pugi::parse_escapes | pugi::parse_eol, pugi::encoding_utf8);
    if (!parsed) {
      return Error(v1::REASON_INVALID_ARGUMENT, "the XML is malformed at byte ",
                   parsed.offset, ": ", parsed.description());
    }
    const pugi::xml_node root = tree.document_element();
    if (!IsWrapper(root.name()) || root.next_sibling()) {
      return Error(v1::REASON_INVALID_ARGUMENT,
                   "the XML does not have one <hierarchy> at its root");
    }
    constexpr size_t kTypicalNodeBytes = 300;
    screen_.nodes_.reserve(document.size() / kTypicalNodeBytes);
    RETURN_IF_ERROR(Walk(root));
    BlankPasswords();
    return absl::OkStatus();
  }

 private:
  // An element that is open during the walk.
  struct Level {
    NodeId node;  // The nearest node: this element, or one above a wrapper.
    Rect clip;    // Descendants show only inside this.
  };

  // Iterative, so that depth cannot overflow the stack.
  absl::Status Walk(pugi::xml_node element) {
    open_.push_back({kNoNode, kWholePlane});
    while (true) {
      if (element.type() != pugi::node_element) {
        open_.push_back(open_.back());
      } else if (IsWrapper(element.name())) {
        EnterWrapper(element);
      } else if (EnterNode(element) >= Screen::kMaxDepth) {
        return Error(v1::REASON_TOO_LARGE,
                     "the hierarchy is deeper than the limit of ",
                     Screen::kMaxDepth, " levels");
      }
      pugi::xml_node next = element.first_child();
      while (!next) {
        if (const NodeId left = open_.back().node; left != kNoNode) {
          screen_.nodes_[left].end = screen_.size();
        }
        open_.pop_back();
        if (open_.size() == 1) return absl::OkStatus();
        next = element.next_sibling();
        if (!next) element = element.parent();
      }
      element = next;
    }
  }

  void EnterWrapper(pugi::xml_node element) {
    Level level = open_.back();
    if (Is(element.name(), "hierarchy")) {
      screen_.rotation_ = element.attribute("rotation").as_int() & 3;
      const Rect display = {0, 0,
                            NumberOrZero(element.attribute("width").value()),
                            NumberOrZero(element.attribute("height").value())};
      if (!display.empty()) screen_.area_ = level.clip = display;
    }
    open_.push_back(level);
  }

  // Returns the new node's depth.
  int EnterNode(pugi::xml_node element) {
    const Level above = open_.back();
    Node& node = screen_.nodes_.emplace_back();
    const bool displayed = ReadAttributes(element, node);
    node.parent = above.node;
    node.depth = above.node == kNoNode ? 0 : screen_[above.node].depth + 1;
    if (node.password && !node.text.empty()) {
      password_offsets_.push_back(node.text.data() - screen_.strings_.data());
      node.password_length = node.showing_hint ? 0 : CountCharacters(node.text);
      node.text = {};
    }
    if (displayed) node.shown = node.bounds.Intersect(above.clip);
    if (node.shown.empty()) node.shown = {};
    // A toast is on screen, but Android does not say where.
    node.visible =
        !node.shown.empty() || (displayed && !node.has_bounds &&
                                node.class_name == "android.widget.Toast");

    const bool is_window = node.depth == 0 && !node.shown.empty();
    if (is_window) GrowArea(node.shown);
    const bool clips = is_window || (node.scrollable && node.has_bounds);
    open_.push_back({screen_.size() - 1, clips ? node.shown : above.clip});
    return node.depth;
  }

  void GrowArea(const Rect& window) {
    Rect& area = screen_.area_;
    area = area.empty() ? window
                        : Rect{std::min(area.left, window.left),
                               std::min(area.top, window.top),
                               std::max(area.right, window.right),
                               std::max(area.bottom, window.bottom)};
  }

  // Parsing in place leaves each value starting where it does in the document.
  void BlankPasswords() {
    if (password_offsets_.empty()) return;
    const std::string& xml = screen_.xml_;
    std::string blanked;
    size_t copied = 0;
    for (const size_t start : password_offsets_) {
      blanked.append(xml, copied, start - copied);
      copied = xml.find(xml[start - 1], start);
      std::memset(&screen_.strings_[start], 0, copied - start);
    }
    screen_.xml_ = std::move(blanked.append(xml, copied));
  }

  Screen& screen_;
  std::vector<Level> open_;
  std::vector<size_t> password_offsets_;
};

absl::StatusOr<ScreenPtr> Screen::Parse(absl::string_view document) {
  if (document.size() > kMaxBytes) {
    return Error(v1::REASON_TOO_LARGE, "the hierarchy is ", document.size(),
                 " bytes, over the limit of 16 MiB");
  }
  auto screen = std::make_shared<Screen>();
  RETURN_IF_ERROR(ScreenBuilder(*screen).Build(document));
  return screen;
}

}  // namespace uiwire
