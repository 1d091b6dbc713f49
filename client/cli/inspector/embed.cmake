# cmake -DPAGE=FOLDER -DOUTPUT=FILE -P embed.cmake: the folder's files as C++.
file(GLOB names RELATIVE ${PAGE} ${PAGE}/*.html ${PAGE}/*.css ${PAGE}/*.js ${PAGE}/*.svg)
foreach(name IN LISTS names)
  file(READ ${PAGE}/${name} hex HEX)
  file(SIZE ${PAGE}/${name} size)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND entries "{\"${name}\", {\"${escaped}\", ${size}}},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"client/cli/inspector/page_files.h\"
const std::map<std::string, std::string_view>& uiwire::cli::PageFiles() {
  static const auto& files = *new std::map<std::string, std::string_view>{${entries}};
  return files;
}
")
