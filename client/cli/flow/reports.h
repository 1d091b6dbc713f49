#pragma once

#include <string>

#include "client/cli/flow/results.h"
#include "client/cli/flow/secrets.h"

namespace uiwire::cli::flow {

// In Maestro's shape: a suite for each phone, and a case for each flow.
std::string JunitReport(const SuiteResult& suite, const Secrets& secrets);

// One page, which loads nothing and has no script.
std::string HtmlReport(const SuiteResult& suite, const Secrets& secrets);

}  // namespace uiwire::cli::flow
