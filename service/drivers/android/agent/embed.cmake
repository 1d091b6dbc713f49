# cmake -DDEX=FILE -DOUTPUT=FILE -P embed.cmake: the dex as C++.

file(READ ${DEX} hex HEX)
file(SIZE ${DEX} size)
string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
file(WRITE ${OUTPUT} "#include \"absl/strings/string_view.h\"
namespace uiwire::service {
absl::string_view AgentDex() { return {\"${escaped}\", ${size}}; }
}
")
