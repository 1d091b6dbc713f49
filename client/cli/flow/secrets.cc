#include "client/cli/flow/secrets.h"

#include "absl/strings/str_replace.h"
#include "client/cli/print.h"
#include "re2/re2.h"
#include "service/base/text.h"

namespace uiwire::cli::flow {

bool NamesASecret(const std::string& name) {
  // In lower case only as a word, so that `keyword` is none.
  static const RE2& secret = *new RE2(
      "PASSWORD|SECRET|TOKEN|KEY|(?i:password|secret|token)|Key([^a-z]|$)|(^|[^"
      "a-z]|api)key([^a-z]|$)");
  return RE2::PartialMatch(name, secret);
}

std::string Secrets::Clean(std::string sentence) const {
  MaskQuoted(sentence);
  return SafeText(sentence);
}

std::string Secrets::CleanOutput(std::string text) const {
  MaskAll(text);
  return SafeText(text);
}

std::string SafeText(const std::string& text) {
  // XML allows neither of these two.
  return absl::StrReplaceAll(
      Printable(service::ValidUtf8(text), /*keep_lines=*/true),
      {{"\uFFFE", "\uFFFD"}, {"\uFFFF", "\uFFFD"}});
}

}  // namespace uiwire::cli::flow
