// Screen::Parse: flattens the XML of `uiautomator dump` or of the UiAutomator2
// server. They differ in tag names and in which attributes they leave out.

#include <climits>
#include <cstring>
#include <pugixml.hpp>

#include "absl/strings/match.h"
#include "service/base/error.h"
#include "service/base/text.h"
#include "service/screen/ios_dialect.h"
#include "service/screen/repair.h"
#include "service/screen/screen.h"
#include "service/screen/system_screens.h"

namespace uiwire::service {
namespace {

constexpr Rect kWholePlane = {0, 0, Rect::kLimit, Rect::kLimit};

// Reads a number and then `terminator`, advancing `at` past both.
[[gnu::always_inline]] inline bool TakeNumber(const char*& at, char terminator,
                                              int& value) {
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

// The parser's buffer is padded by this, so that any name in it can be compared
// a word at a time. Much of a parse is spent matching names.
constexpr size_t kLongestName = 16;

template <size_t N>
[[gnu::always_inline]] inline bool Is(const char* name,
                                      const char (&expected)[N]) {
  static_assert(N <= kLongestName);
  return std::memcmp(name, expected, N) == 0;
}

// What a node's attributes say beyond the fields of Node.
struct NodeExtras {
  bool displayed = true;
  bool marks_hint = false;
  std::optional<Rect> clip;  // A web page has rules of its own for that.
};

[[gnu::always_inline]] inline void ReadAttribute(const char* name,
                                                 const pugi::xml_attribute& a,
                                                 Node& node,
                                                 NodeExtras& extras) {
  const auto text = [&](absl::string_view& field) { field = a.value(); };
  const auto flag = [&](bool& field) { field = *a.value() == 't'; };
  const auto number = [&](int32_t& field) { field = NumberOrZero(a.value()); };
  switch (*name) {
    case 'b':
      if (Is(name, "bounds"))
        node.has_bounds = ParseBounds(a.value(), node.bounds);
      return;
    case 'c':
      if (Is(name, "class")) return text(node.class_name);
      if (Is(name, "clickable")) return flag(node.clickable);
      if (Is(name, "checkable")) return flag(node.checkable);
      if (Is(name, "checked")) return flag(node.checked);
      if (Is(name, "content-desc")) return text(node.content_desc);
      return;
    case 'd':
      if (Is(name, "displayed")) return flag(extras.displayed);
      if (Is(name, "drawing-order")) return number(node.drawing_order);
      return;
    case 'e':
      if (Is(name, "enabled")) return flag(node.enabled);
      if (Is(name, "echo")) return flag(node.is_echo);
      return;
    case 'f':
      if (Is(name, "focusable")) return flag(node.focusable);
      if (Is(name, "focused")) return flag(node.focused);
      return;
    case 'h':
      if (Is(name, "hint")) return text(node.hint);
      return;
    case 'i':
      if (Is(name, "index")) return number(node.index);
      return;
    case 'l':
      if (Is(name, "long-clickable")) return flag(node.long_clickable);
      return;
    case 'p':
      if (Is(name, "package")) return text(node.package);
      if (Is(name, "password")) return flag(node.password);
      if (Is(name, "paint-order")) return number(node.paint_order);
      if (Is(name, "passes-touch")) return flag(node.passes_touch);
      if (Is(name, "page-clip")) ParseBounds(a.value(), extras.clip.emplace());
      return;
    case 'r':
      if (Is(name, "resource-id")) return text(node.resource_id);
      return;
    case 's':
      if (Is(name, "scrollable")) return flag(node.scrollable);
      if (Is(name, "selected")) return flag(node.selected);
      if (!Is(name, "showing-hint")) return;
      extras.marks_hint = true;
      return flag(node.showing_hint);
    case 't':
      if (Is(name, "text")) return text(node.text);
      if (Is(name, "test-id")) return text(node.test_id);
      return;
    case 'v':
      if (Is(name, "visible-to-user")) return flag(extras.displayed);
      return;
    default:
      return;
  }
}

NodeExtras ReadAttributes(pugi::xml_node element, Node& node) {
  NodeExtras extras;
  // Past the last attribute the name is empty, which saves a call to ask.
  pugi::xml_attribute attribute = element.first_attribute();
  for (const char* name; *(name = attribute.name()) != '\0';
       attribute = attribute.next_attribute()) {
    ReadAttribute(name, attribute, node, extras);
  }
  // Material's fields add their placeholder to the hint, after a comma. With no
  // hint they report the placeholder as their text, and nothing marks it.
  if (!extras.marks_hint && !node.hint.empty()) {
    node.showing_hint = absl::StartsWith(node.text, node.hint) &&
                        (node.text.size() == node.hint.size() ||
                         node.text.substr(node.hint.size(), 2) == ", ");
  }
  node.hint_known =
      !node.hint.empty() || node.showing_hint || node.paint_order > 0;
  return extras;
}

}  // namespace

bool IsWrapperTag(absl::string_view tag) {
  return tag == "hierarchy" || tag == "displays" || tag == "display" ||
         tag == "window";
}

class ScreenBuilder {
 public:
  explicit ScreenBuilder(Screen& screen) : screen_(screen) {}

  absl::Status Build(absl::string_view document, const ScreenFacts& facts) {
    screen_.facts_ = facts;
    screen_.xml_ = RepairCharacters(document);
    buffer_.reserve(screen_.xml_.size() + kLongestName);
    buffer_.append(screen_.xml_).append(kLongestName, '\0');
    pugi::xml_document tree;
    // With no other option, a line break inside a value stays a line break.
    const pugi::xml_parse_result parsed = tree.load_buffer_inplace(
        buffer_.data(), screen_.xml_.size(),
        pugi::parse_escapes | pugi::parse_eol, pugi::encoding_utf8);
    if (!parsed) {
      return Error(v1::REASON_INVALID_ARGUMENT, "the XML is malformed at byte ",
                   parsed.offset, ": ", parsed.description());
    }
    const pugi::xml_node root = tree.document_element();
    if (IsIosRoot(root.name()) && !root.next_sibling())
      return BuildIos(root, facts);
    if (!IsWrapperTag(root.name()) || root.next_sibling()) {
      return Error(v1::REASON_INVALID_ARGUMENT,
                   "the XML does not have one <hierarchy> at its root");
    }
    constexpr size_t kTypicalNodeBytes = 300;
    screen_.nodes_.reserve(document.size() / kTypicalNodeBytes);
    RETURN_IF_ERROR(Walk(root));
    if (overhangs_) UncutWindows();
    MarkActiveWindow();
    BlankPasswords();
    KeepStrings();
    return absl::OkStatus();
  }

 private:
  // An element that is open during the walk.
  struct Level {
    NodeId node;  // The nearest node: this element, or one above a wrapper.
    Rect clip;    // Descendants show only inside this.
    int window;   // From an enclosing <window>, or -1.
  };

  static absl::Status TooDeep() {
    return Error(v1::REASON_TOO_LARGE,
                 "the hierarchy is deeper than the limit of ",
                 Screen::kMaxDepth, " levels");
  }

  absl::Status BuildIos(pugi::xml_node root, const ScreenFacts& facts) {
    if (!FlattenIos(root, facts, screen_.nodes_, screen_.windows_))
      return TooDeep();
    for (Node& node : screen_.nodes_) HidePassword(node);
    screen_.has_all_windows_ = true;
    if (!screen_.windows_.empty()) screen_.area_ = screen_.windows_[0].bounds;
    screen_.rotation_ = screen_.area_.width() > screen_.area_.height();
    BlankPasswords();
    KeepStrings();
    return absl::OkStatus();
  }

  void HidePassword(Node& node) {
    if (!node.password || node.text.empty()) return;
    password_offsets_.push_back(node.text.data() - buffer_.data());
    node.password_length = node.showing_hint ? 0 : CountCharacters(node.text);
    node.text = {};
  }

  // Iterative, so that depth cannot overflow the stack.
  absl::Status Walk(pugi::xml_node element) {
    open_.push_back({kNoNode, kWholePlane, -1});
    while (true) {
      if (element.type() != pugi::node_element) {
        open_.push_back(open_.back());
      } else if (IsWrapperTag(element.name())) {
        EnterWrapper(element);
      } else if (EnterNode(element) >= Screen::kMaxDepth) {
        return TooDeep();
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
      usable_ = {0, 0, NumberOrZero(element.attribute("width").value()),
                 NumberOrZero(element.attribute("height").value())};
      screen_.area_ = screen_.area_.Union(usable_);
    } else if (Is(element.name(), "display")) {
      display_ = element.attribute("id").as_int();
    } else if (Is(element.name(), "window")) {
      level.window = screen_.windows_.size();
      Window& window = screen_.windows_.emplace_back(
          Window{.kind = AndroidWindowKind(element.attribute("type").value()),
                 .layer = element.attribute("layer").as_int(),
                 .display = display_,
                 .active = element.attribute("active").as_bool()});
      ParseBounds(element.attribute("bounds").value(), window.bounds);
      screen_.has_all_windows_ = true;
    }
    open_.push_back(level);
  }

  // Returns the new node's depth.
  int EnterNode(pugi::xml_node element) {
    const Level above = open_.back();
    Node& node = screen_.nodes_.emplace_back();
    const NodeExtras extras = ReadAttributes(element, node);
    node.parent = above.node;
    node.depth = above.node == kNoNode ? 0 : screen_[above.node].depth + 1;
    node.window = above.window;
    HidePassword(node);
    if (extras.clip) {
      Clip(node, *extras.clip);
    } else if (extras.displayed) {
      Clip(node, above.clip);
      overhangs_ |= node.bounds.bottom > above.clip.bottom ||
                    node.bounds.right > above.clip.right;
    } else {
      not_displayed_.push_back(screen_.size() - 1);
    }
    if (node.depth == 0 && !IsToast(node)) AddRoot(node);
    open_.push_back({screen_.size() - 1, Clips(node) ? node.shown : above.clip,
                     node.window});
    return node.depth;
  }

  // A toast is on screen, but Android does not say where.
  static bool IsToast(const Node& node) {
    return !node.has_bounds && node.class_name == "android.widget.Toast";
  }

  static void Clip(Node& node, const Rect& clip) {
    node.shown = node.bounds.Intersect(clip);
    if (node.shown.empty()) node.shown = {};
    node.visible = !node.shown.empty() || IsToast(node);
  }

  static bool Clips(const Node& node) {
    return (node.depth == 0 && !node.shown.empty()) ||
           (node.scrollable && node.has_bounds);
  }

  void AddRoot(Node& root) {
    if (root.window < 0) {
      root.window = screen_.windows_.size();
      screen_.windows_.push_back({.kind = root.package == kSystemUi
                                              ? v1::WINDOW_KIND_SYSTEM
                                              : v1::WINDOW_KIND_APP});
    }
    Window& window = screen_.windows_[root.window];
    window.package = std::string(root.package);
    if (window.bounds.empty()) window.bounds = root.shown;
    screen_.area_ = screen_.area_.Union(root.shown);
  }

  // The size in <hierarchy> leaves out the system bars. Older servers cut every
  // node that crosses that edge, and leave whole those that lie beyond it.
  void UncutWindows() {
    if (usable_.empty()) return;
    // The bars and the cutout together take less than this.
    const int bars = std::max(usable_.right, usable_.bottom) / 7;
    const Rect most = {0, 0, usable_.right + bars, usable_.bottom + bars};
    Rect display = usable_;
    for (const Node& node : screen_.nodes_) {
      if (most.Encloses(node.bounds)) display = display.Union(node.bounds);
    }
    std::vector<Rect> clips(screen_.size());
    Rect root;
    for (NodeId id = 0; id < screen_.size(); ++id) {
      Node& node = screen_.nodes_[id];
      Rect& clip = clips[id];
      clip = node.parent == kNoNode ? kWholePlane : clips[node.parent];
      if (node.paint_order == 0 &&
          !std::ranges::binary_search(not_displayed_, id))
        Clip(node, clip);
      if (!Clips(node)) continue;
      // A list that ends at the edge of an uncut window really does end there.
      const bool is_root = node.depth == 0;
      if (is_root) root = node.bounds;
      clip = node.shown;
      if (clip.right == usable_.right && root.right == usable_.right)
        clip.right = display.right;
      if (clip.bottom == usable_.bottom && root.bottom == usable_.bottom)
        clip.bottom = display.bottom;
      if (is_root && node.window >= 0)
        screen_.windows_[node.window].bounds = clip;
    }
    screen_.area_ = screen_.area_.Union(display);
  }

  void MarkActiveWindow() {
    std::vector<Window>& windows = screen_.windows_;
    if (!windows.empty() && std::ranges::none_of(windows, &Window::active)) {
      windows[0].active = true;
      screen_.has_active_window_ = !screen_.has_all_windows_;
    }
    if (windows.size() == 1 && windows[0].kind == v1::WINDOW_KIND_APP) return;
    for (Node& node : screen_.nodes_) {
      if (node.window < 0) continue;
      const Window& window = windows[node.window];
      node.window_kind = window.kind;
      node.in_front =
          window.kind == v1::WINDOW_KIND_APP ||
          (window.active && window.kind != v1::WINDOW_KIND_KEYBOARD);
    }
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
    }
    screen_.xml_ = std::move(blanked.append(xml, copied));
  }

  // The nodes use about a tenth of the parser's buffer, and a farm holds a
  // screen for each phone.
  void KeepStrings() {
    size_t size = 0;
    for (const Node& node : screen_.nodes_) {
      for (const auto field : kNodeStrings) size += (node.*field).size();
    }
    screen_.strings_.resize(size);
    char* next = screen_.strings_.data();
    for (Node& node : screen_.nodes_) {
      for (const auto field : kNodeStrings) {
        node.*field = {next, (node.*field).copy(next, size)};
        next += (node.*field).size();
      }
    }
  }

  Screen& screen_;
  std::string buffer_;  // The document, as the parser rewrites it.
  std::vector<Level> open_;
  std::vector<size_t> password_offsets_;
  std::vector<NodeId> not_displayed_;
  Rect usable_;  // The display less its system bars, if the document says.
  int display_ = 0;
  bool overhangs_ = false;  // Some node reaches past what clips it.
};

absl::StatusOr<ScreenPtr> Screen::ParseWith(absl::string_view document,
                                            const ScreenFacts& facts) {
  if (document.size() > kMaxBytes) {
    return Error(v1::REASON_TOO_LARGE, "the hierarchy is ", document.size(),
                 " bytes, over the limit of 16 MiB");
  }
  auto screen = std::make_shared<Screen>();
  RETURN_IF_ERROR(ScreenBuilder(*screen).Build(document, facts));
  return screen;
}

}  // namespace uiwire::service
