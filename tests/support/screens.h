// Small screens for tests, written as the nodes of a dump.
#pragma once

#include <string>
#include <vector>

#include "service/query/condition.h"
#include "service/query/refs.h"
#include "service/query/selector.h"
#include "service/screen/gaps.h"
#include "tests/support/matchers.h"

namespace uiwire::service::test {

// `<node class="android.widget.TYPE" bounds=... ATTRIBUTES>CHILDREN</node>`.
inline std::string N(const std::string& type, const Rect& r,
                     const std::string& attributes = "",
                     const std::string& children = "") {
  return absl::StrCat("<node class='android.widget.", type, "' bounds='[",
                      r.left, ",", r.top, "][", r.right, ",", r.bottom, "]' ",
                      attributes, ">", children, "</node>");
}

// A document with `nodes` inside a 1000x2000 window, which is node 0.
inline std::string Xml(const std::string& nodes,
                       const std::string& package = "app") {
  return "<hierarchy rotation='0'>" +
         N("FrameLayout", {0, 0, 1000, 2000}, "package='" + package + "'",
           nodes) +
         "</hierarchy>";
}

inline ScenePtr SceneOf(const std::string& nodes,
                        std::shared_ptr<RefTable> refs = nullptr) {
  return std::make_shared<Scene>(Must(Screen::Parse(Xml(nodes))),
                                 std::move(refs));
}

// On a device that has listed no other window.
inline bool Holds(const Expectation& expectation, const Scene& scene) {
  const Screen& screen = scene.screen();
  return expectation.Observe(scene).verdict.HoldsOn(WholeScreen::Of(
      screen, CoverageOf(screen, /*asked=*/true, std::vector<Window>()),
      expectation.window()));
}

inline bool Satisfies(const ScenePtr& scene, const std::string& expectation) {
  return Holds(
      Must(Expectation::Compile(Proto<v1::Expectation>(expectation), "until")),
      *scene);
}

inline Selector Compiled(const std::string& text) {
  return Must(Selector::Compile(Proto<v1::Selector>(text), "selector"));
}

inline Selector ByLocator(const std::string& locator) {
  v1::Selector selector;
  selector.set_locator(locator);
  return Must(Selector::Compile(selector, "selector"));
}

}  // namespace uiwire::service::test
