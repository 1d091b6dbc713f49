#pragma once

#include <pugixml.hpp>
#include <vector>

#include "service/screen/screen.h"

namespace uiwire::service {

// WebDriverAgent's XML, with or without Appium's wrapper.

bool IsIosRoot(absl::string_view tag);

// The nodes point into `root`'s buffer. A password's text is left for the
// caller to blank. Returns false if the tree is deeper than Screen::kMaxDepth.
bool FlattenIos(pugi::xml_node root, const ScreenFacts& facts,
                std::vector<Node>& nodes, std::vector<Window>& windows);

}  // namespace uiwire::service
