uiwire_library(uiwire_query
  SOURCES condition.cc controls.cc field_text.cc filters.cc labels.cc layers.cc lists.cc locator.cc near_miss.cc
          position.cc refs.cc rows.cc screen_map.cc
          selector.cc target.cc touch_point.cc unique_locator.cc xpath.cc
  PUBLIC uiwire_screen
  PRIVATE pugixml::pugixml PkgConfig::RE2)
