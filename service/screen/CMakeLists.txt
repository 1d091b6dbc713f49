uiwire_library(uiwire_screen
  SOURCES document.cc element.cc image.cc parse.cc repair.cc role.cc
  PUBLIC uiwire_base
  PRIVATE pugixml::pugixml PNG::PNG PkgConfig::TURBOJPEG)
