#include <pugixml.hpp>
#include <sstream>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "tests/sim/android.h"

namespace uiwire::sim {
namespace {

std::string IosType(const View& view) {
  if (view.field != nullptr)
    return view.password ? "SecureTextField" : "TextField";
  if (view.on_scroll) return "Table";
  if (view.on_value)
    return absl::EndsWith(view.type, "SeekBar") ? "Slider" : "PickerWheel";
  if (view.id == "content") return "Window";
  for (const auto& [android, ios] : {std::pair("TextView", "StaticText"),
                                     {"Button", "Button"},
                                     {"Switch", "Switch"},
                                     {"ProgressBar", "ActivityIndicator"}}) {
    if (absl::EndsWith(view.type, android)) return ios;
  }
  return "Other";
}

struct IosWords {
  std::string id, label, value;
};

// A name falls back to the label. Frames are in points, and are not clipped.
pugi::xml_node AddElement(pugi::xml_node parent, const std::string& type,
                          const IosWords& words, const View& view,
                          const Rect& clip) {
  const int index = std::distance(parent.begin(), parent.end());
  pugi::xml_node element =
      parent.append_child(("XCUIElementType" + type).c_str());
  element.append_attribute("type") = element.name();
  for (const auto& [name, text] :
       {std::pair("value", words.value),
        {"name", words.id.empty() ? words.label : words.id},
        {"label", words.label}}) {
    if (!text.empty()) element.append_attribute(name) = text.c_str();
  }
  const Rect& r = view.bounds;
  element.append_attribute("enabled") = view.enabled;
  element.append_attribute("visible") = r.Overlaps(clip);
  element.append_attribute("accessible") =
      !words.label.empty() || view.field != nullptr;
  for (const auto& [name, pixels] : {std::pair("x", r.left),
                                     {"y", r.top},
                                     {"width", r.width()},
                                     {"height", r.height()}}) {
    element.append_attribute(name) = pixels / kPixelsPerPoint;
  }
  element.append_attribute("index") = index;
  if (view.field != nullptr)
    element.append_attribute("placeholderValue") =
        (view.hint.empty() ? view.placeholder : view.hint).c_str();
  element.append_attribute("traits") = type == "Button" || type == "Switch"
                                           ? "Button"
                                       : type == "StaticText" ? "StaticText"
                                                              : "";
  return element;
}

void AddView(pugi::xml_node parent, const View& view, const Rect& clip,
             int levels_left) {
  if (levels_left <= 0) return;
  const std::string type = IosType(view);
  IosWords words = {view.id, view.text.empty() ? view.description : view.text};
  if (type == "StaticText" || view.field != nullptr)
    words.value = ShownText(view, Dialect::kWda);
  if (view.on_value) {
    words = {
        view.id, view.description,
        type == "Slider" ? absl::StrCat(std::stoi(view.text), "%") : view.text};
  }
  // The checkbox is React Native's, since iOS has none.
  if (view.checkable)
    words.value = type == "Switch" ? std::to_string(view.checked)
                  : view.checked   ? "checkbox, checked"
                                   : "checkbox, unchecked";
  pugi::xml_node element;
  if (view.clickable() && !view.children.empty() &&
      view.children.back().checkable) {
    // As in Settings: a named switch as wide as its row, around a nameless one.
    element = AddElement(AddElement(parent, "Cell", {}, view, clip), "Switch",
                         {"", view.children[0].text,
                          std::to_string(view.children.back().checked)},
                         view, clip);
  } else {
    element = AddElement(parent, type, words, view, clip);
  }
  // UIKit's buttons hold their words a second time.
  if (type == "Button" && view.id.empty())
    AddElement(element, "StaticText", {"", view.text, view.text}, view, clip);
  for (const View& child : view.children)
    AddView(element, child, view.on_scroll ? view.bounds.Intersect(clip) : clip,
            levels_left - 1);
}

// The keyboard is in the app's tree, in a window of its own.
void AddKeyboard(pugi::xml_node app, const std::string& return_key) {
  const auto add = [](pugi::xml_node parent, const char* type,
                      const std::string& label, const Rect& bounds) {
    return AddElement(parent, type, {"", label}, {.bounds = bounds}, kDisplay);
  };
  const pugi::xml_node host =
      add(add(app, "Window", "", kDisplay), "Other", "", kKeyboard);
  const pugi::xml_node keys =
      add(host, "Keyboard", "", {0, kKeyboard.top, 1080, 2260});
  int left = 0;
  for (const char* letter : {"a", "s", "d", "f", "g"}) {
    add(keys, "Key", letter, {left, 1700, left + 200, 1900});
    left += 200;
  }
  add(keys, "Button", return_key, {800, 2060, 1080, 2260});
  add(host, "Button", "Dictate", {900, 2270, 1060, 2390});
}

}  // namespace

std::string BundleId(const std::string& package) {
  return package == DemoApp::kPackage   ? package
         : package == Android::kBrowser ? "com.apple.mobilesafari"
                                        : "com.apple.springboard";
}

std::string RenderIosXml(const Window& window, const RenderOptions& options) {
  pugi::xml_document document;
  document.append_child(pugi::node_declaration).append_attribute("version") =
      "1.0";
  pugi::xml_node app =
      AddElement(document, "Application", {}, {.bounds = kDisplay}, kDisplay);
  const bool is_prompt = absl::EndsWith(window.package, "permissioncontroller");
  const bool hides_prompt =
      is_prompt && options.preferred_app == DemoApp::kPackage;
  app.append_attribute("bundleId") =
      hides_prompt ? DemoApp::kPackage : BundleId(window.package).c_str();
  if (window.root.bounds != kDisplay && !hides_prompt)
    app = AddElement(app, "Alert", {}, window.root, kDisplay);
  // What the keyboard covers is not visible.
  const Rect clear = {0, 0, kDisplay.right,
                      window.has_keyboard ? kKeyboard.top : kDisplay.bottom};
  for (const View& child : window.root.children)
    AddView(app, child, clear, hides_prompt ? 0 : options.max_depth - 1);
  if (window.has_keyboard)
    AddKeyboard(document.document_element(), options.return_key);
  std::ostringstream xml;
  document.save(xml, "  ");
  return xml.str();
}

}  // namespace uiwire::sim
