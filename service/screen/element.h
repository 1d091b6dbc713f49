// A node as callers see it.
#pragma once

#include <string>

#include "service/screen/screen.h"
#include "uiwire/v1/ui.pb.h"

namespace uiwire::service {

// Sets everything except the locator and the ref.
void FillElement(const Screen& screen, NodeId id, v1::Element& element);

void FillWindow(const Window& window, v1::Window& message);

// For messages: `Button "Sign in" testid=submit`. Never quotes what a field
// holds, since a caller may have typed it.
std::string DescribeNode(const Screen& screen, NodeId id);

// "[0,0][1080,2400]".
std::string FormatRect(const Rect& rect);

}  // namespace uiwire::service
