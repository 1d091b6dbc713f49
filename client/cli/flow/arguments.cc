#include "client/cli/flow/arguments.h"

#include <filesystem>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "client/cli/flow/script.h"
#include "client/cli/flow/selectors.h"
#include "client/cli/flow/values.h"
#include "re2/re2.h"
#include "service/base/text.h"

namespace uiwire::cli::flow {
namespace {

// Checks each script in a text. Returns whether there is any.
bool CheckScriptsIn(const Yaml& value, Findings& findings) {
  bool any = false;
  for (const Piece& piece : SplitAtScripts(value.text)) {
    any |= piece.is_script;
    if (piece.is_script && !BareVariable(piece.text))
      CheckScript(piece.text, value.where, findings);
  }
  return any;
}

void CheckLiteral(const std::string& text, Type type) {
  switch (type) {
    // clang-format off
    case Type::kNumber: ToNumber(text); break;
    case Type::kCount: ToCount(text); break;
    case Type::kPoint: ToPoint(text); break;
    case Type::kDirection: ToDirection(text); break;
    case Type::kOrientation: ToOrientation(text); break;
    case Type::kPlatform: ToPlatform(text); break;
    case Type::kKey: ToKey(text); break;
    case Type::kEnabled: ToEnabled(text); break;
    case Type::kTraits: ToTraits(text); break;
    case Type::kPermissions: ToGranted(text); break;
    default: break;
      // clang-format on
  }
}

Json ReadScalar(const Yaml& value, Type type, const std::string& key,
                Findings& findings) {
  const std::string& text = value.Text("`" + key + "`");
  try {
    if (type == Type::kFlag) return ToBool(text);
    if (!CheckScriptsIn(value, findings)) CheckLiteral(text, type);
  } catch (const BadValue& problem) {
    throw Mistake(value.where, key + ": " + problem.what());
  }
  if (type == Type::kPattern &&
      RE2::PartialMatch(text, R"((^|[^\\])\(\?<?[=!]|\(.*[^\\]\\[1-9])"))
    findings.Warn(value.where,
                  "look-around and back-references are not supported, so this "
                  "step will fail");
  return text;
}

// An unquoted number or flag reaches the app as one.
Json ReadExtra(const Yaml& value, const std::string& key, Findings& findings) {
  if (value.kind == Yaml::kScalar && !value.quoted) {
    if (value.text == "true" || value.text == "false")
      return value.text == "true";
    if (double number;
        RE2::FullMatch(value.text, R"(-?(0|[1-9]\d{0,14})(\.\d+)?)") &&
        absl::SimpleAtod(value.text, &number))
      return number;
  }
  return ReadScalar(value, Type::kText, key, findings);
}

Json ReadSelector(const Yaml& value, const std::string& key,
                  Findings& findings) {
  if (value.kind != Yaml::kMap)
    return {{"text", ReadScalar(value, Type::kPattern, key, findings)}};
  Json selector = ReadArguments(value, SelectorKeys(), key, findings);
  if (!NamesAnElement(selector))
    throw Mistake(
        value.where,
        "`" + key + "` needs something to look for, such as `text` or `id`");
  return selector;
}

std::string ReadPath(const Yaml& value, const std::string& key) {
  namespace fs = std::filesystem;
  std::string path =
      (fs::path(value.where.file).parent_path() / value.Text("`" + key + "`"))
          .lexically_normal();
  std::error_code problem;
  if (fs::is_regular_file(path, problem)) return path;
  throw Mistake(value.where, fs::is_directory(path, problem)
                                 ? path + " is a folder, not a file"
                                 : "there is no file " + path);
}

}  // namespace

Json ReadValue(const Yaml& value, Type type, const std::string& key,
               Findings& findings) {
  Json list = Json::array();
  Json map = Json::object();
  switch (type) {
    case Type::kSelector:
      return ReadSelector(value, key, findings);
    case Type::kCondition:
      return ReadArguments(value, ConditionKeys(), key, findings);
    case Type::kPath:
      return ReadPath(value, key);
    case Type::kSelectors:
    case Type::kFiles:
    case Type::kTexts:
      for (const YamlPtr& item : value.Items("`" + key + "`")) {
        list.push_back(ReadValue(*item,
                                 type == Type::kSelectors ? Type::kSelector
                                 : type == Type::kFiles   ? Type::kPath
                                                          : Type::kText,
                                 key, findings));
      }
      return list;
    case Type::kVariables:
    case Type::kPermissions:
    case Type::kExtras:
      for (const Yaml::Entry& entry : value.Entries("`" + key + "`")) {
        map[entry.key] =
            type == Type::kExtras
                ? ReadExtra(*entry.value, entry.key, findings)
                : ReadScalar(*entry.value, type, entry.key, findings);
      }
      return map;
    default:
      return ReadScalar(value, type, key, findings);
  }
}

Json ReadArguments(const Yaml& map, const Keys& keys, const std::string& owner,
                   Findings& findings) {
  Keys known = keys;
  known.insert({{"label", Type::kText}, {"optional", Type::kFlag}});
  Json arguments = Json::object();
  for (const auto& [key, where, value] : map.Entries("`" + owner + "`")) {
    const auto found = known.find(key);
    if (key == "css")
      throw Mistake(where, "`css` is for web flows, which uiwire does not run");
    if (found == known.end()) {
      const std::string problem = absl::StrCat(
          "`", owner, "` has no `", key, "`", DidYouMean(key, NamesIn(known)));
      if (!known.contains(kOtherKeys)) throw Mistake(where, problem);
      findings.Warn(where, problem);
      continue;
    }
    if (value->kind == Yaml::kNull) continue;
    arguments[key] = found->second == Type::kCommands
                         ? Json()
                         : ReadValue(*value, found->second, key, findings);
  }
  return arguments;
}

void CheckScript(const std::string& source, const Location& where,
                 Findings& findings) {
  static const RE2& missing = *new RE2(R"(\b(http|faker)\s*\.\s*\w+\s*\()");
  // Maestro would run these, so they are no mistake in the flow.
  static const RE2& modern = *new RE2(
      R"(=>|`|\?\?|\?\.|\.\.\.|\b(let|class|async)\s|\bfor\s*\(\s*const\b|\sof\s|\b(var|const)\s*[{[]|,\s*\))"
      R"(|\(\?<|\bcatch\s*\{|\bfunction\b[^(]*\([^)]*[={])");
  if (const std::optional<SyntaxError> error = FindSyntaxError(source)) {
    const Location place = {where.file, where.line + error->line - 1,
                            error->line == 1 ? where.column : 1};
    if (!RE2::PartialMatch(source, modern))
      throw Mistake(place, "bad JavaScript: " + error->message);
    findings.Warn(place,
                  "scripts run as ES5, and this one seems to be newer, so its "
                  "step will fail: " +
                      error->message);
  } else if (std::string name; RE2::PartialMatch(source, missing, &name)) {
    findings.Warn(where, "scripts have no `" + name +
                             "`, so a step that uses it will fail");
  }
}

std::string DidYouMean(const std::string& word,
                       const std::vector<std::string>& names) {
  const std::string folded = service::Fold(service::OneLine(word, 40));
  int least = std::ssize(folded) > 4 ? 3 : 2;
  std::string best;
  for (const std::string& name : names) {
    const std::string other = service::Fold(name);
    const int distance = std::ranges::is_permutation(folded, other)
                             ? 1
                             : service::EditDistance(folded, other);
    if (distance < least) std::tie(least, best) = std::pair(distance, name);
  }
  return best.empty() ? "" : "; did you mean `" + best + "`?";
}

}  // namespace uiwire::cli::flow
