// The commands that a flow may have, and the arguments of each.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace uiwire::cli::flow {

enum class Type {
  kText,
  kPattern,
  kFlag,
  kNumber,
  kCount,
  kPoint,
  kDirection,
  kOrientation,
  kPlatform,
  kKey,
  kEnabled,
  kTraits,
  kTexts,
  kSelector,
  kSelectors,
  kVariables,
  kPermissions,
  kExtras,
  kFiles,
  kPath,  // Relative to the file that names it.
  kCondition,
  kCommands,
};

// Among a command's keys where Maestro ignores those that it does not know.
inline constexpr char kOtherKeys[] = "*";

using Keys = std::map<std::string, Type>;

struct Syntax {
  Keys keys;  // Besides `label` and `optional`, which every command has.
  // The key that a value on its own stands for. Empty if there is no short
  // form.
  std::string short_key;
  // A command with none, and no selector, may be a bare word.
  std::vector<std::string> required;
};

const std::map<std::string, Syntax>& CommandSyntax();
const Keys& SelectorKeys();
const Keys& ConditionKeys();

}  // namespace uiwire::cli::flow
