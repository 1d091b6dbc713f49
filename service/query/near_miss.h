// Words for a selector that found nothing.
#pragma once

#include <string>

#include "service/query/selector.h"

namespace uiwire::service {

// "no `text=Sing in`; there is a Button "Sign in"", with up to three elements
// whose words or id are close to those sought.
std::string DescribeMiss(const Scene& scene, const Selector& selector);

// The app in front and its first few words, in one line.
std::string SummarizeScreen(const Scene& scene);

}  // namespace uiwire::service
