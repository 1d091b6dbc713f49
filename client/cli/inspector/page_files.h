#pragma once

#include <map>
#include <string>
#include <string_view>

namespace uiwire::cli {

// The contents of page/, by file name. embed.cmake writes the definition.
const std::map<std::string, std::string_view>& PageFiles();

}  // namespace uiwire::cli
