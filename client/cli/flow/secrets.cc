#include "client/cli/flow/secrets.h"

#include "absl/strings/str_replace.h"
#include "client/cli/print.h"
#include "re2/re2.h"
#include "service/base/text.h"

namespace uiwire::cli::flow {

void Secrets::Add(const std::string& secret) {
  const std::lock_guard lock(mutex_);
  // Messages may have it on one line, shortened or escaped.
  for (const std::string& form :
       {secret, service::OneLine(secret, 32), service::OneLine(secret, 60),
        service::OneLine(secret, secret.size()), Printable(secret)}) {
    if (!form.empty()) forms_.insert(form);
  }
}

std::string Secrets::Clean(std::string text) const {
  constexpr char kHidden[] = "••••";
  const std::lock_guard lock(mutex_);
  for (const std::string& form : forms_) {
    if (form.size() >= 4) {
      absl::StrReplaceAll({{form, kHidden}}, &text);
    } else if (absl::StrContains(text, form)) {
      // Blanking every "e" would give it away, and leave nothing to read.
      RE2::GlobalReplace(
          &text,
          RE2(R"((^|\W))" + RE2::QuoteMeta(form) + R"((\W|$))", RE2::Quiet),
          std::string(R"(\1)") + kHidden + R"(\2)");
    }
  }
  // XML allows neither of these two.
  return absl::StrReplaceAll(
      Printable(service::ValidUtf8(text), /*keep_lines=*/true),
      {{"\uFFFE", "\uFFFD"}, {"\uFFFF", "\uFFFD"}});
}

}  // namespace uiwire::cli::flow
