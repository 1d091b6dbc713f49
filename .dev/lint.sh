# shellcheck shell=bash

need_packages "${LINT_PACKAGES[@]}"
mapfile -t sources < <(git ls-files --cached --others --exclude-standard '*.cc' '*.h')
if [[ ${1:-} == fix ]]; then
  clang-format-16 -i "${sources[@]}"
  exit
fi

say clang-format
clang-format-16 --dry-run --Werror "${sources[@]}"

say shellcheck
git grep -lz '^#!/usr/bin/env bash' -- ':!*.md' | xargs -0 shellcheck -x .dev/*.sh .dev/demo/*.sh

say "ruff and mypy"
python_tools=build/tools/python
[[ -x $python_tools/bin/pip ]] || python3 -m venv "$python_tools"
# The versions are those in client/python/check.
"$python_tools/bin/pip" install --quiet --disable-pip-version-check mypy==2.5.0 ruff==0.17.8
"$python_tools/bin/ruff" check --no-cache tests/{clients,framework,screens,tools}
"$python_tools/bin/ruff" format --no-cache --check tests/{clients,framework,screens,tools}
"$python_tools/bin/mypy" --strict --cache-dir "$python_tools/mypy-cache" tests/{clients,screens}

say buf
proto/check

say "Includes point one way"
while read -r folder allowed; do
  if git grep -nE '^#include ("(adb|service|client|tests)/|[<"]grpc)' -- "$folder" |
    grep -vE "#include [<\"]($folder/|$allowed)"; then
    echo "$folder may not include the above" >&2
    exit 1
  fi
done <<'RULES'
adb adb/
service/base service/base/
service/screen service/base/
service/query service/(base|screen)/
service/query/layout service/(base|screen)/
service/query/xpath service/(base|screen)/
service/drivers adb/|service/(base|screen)/
service/drivers/android adb/|service/(base/|screen/|drivers/(webdriver/|\w+\.h))
service/drivers/ios adb/|service/(base/|screen/|drivers/(webdriver/|\w+\.h))
service/drivers/webdriver adb/|service/(base/|screen/|drivers/\w+\.h)
service/devices service/(base/|screen/|drivers/\w+\.h)
service/storage adb/socket.h|service/base/
service/tasks service/(base|screen|storage)/
service/calls service/(base/|tasks/|devices/|drivers/\w+\.h)
service/features service/((base|screen|query|devices|storage|tasks|calls)/|drivers/\w+\.h)
service/engine service/(base|storage|devices|calls|features)/
service/farm grpc|adb/socket.h|service/(base|devices|tasks|calls|features|engine)/
service/rpc grpc|adb/socket.h|service/(base|devices|tasks|engine|farm)/
client/cpp grpc|service/base/loopback.h
client/cli grpc|adb/|service/base/(digest|flow_keys|memory|pattern|secrets|text|validation).h
RULES

say "Above the drivers there is one clock"
if git grep -nE 'real_time\.h|(steady|system)_clock::now' -- service/{devices,tasks,calls,features,engine}; then
  echo "Ask the injected Clock instead" >&2
  exit 1
fi

say clang-tidy
build uiwire_rpc  # For the generated headers.
# One unity file a folder: each of our files is checked, and gRPC is parsed once.
sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' build/compile_commands.json | grep -vE "/build/proto/|/page_files.cc|/agent_dex.cc" |
  xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy-16 -p build --quiet --config-file=.clang-tidy \
    --header-filter="^$PWD/(adb|service|client|tests)/" --extra-arg=-Wno-everything \
    --extra-arg=-Wthread-safety 2> >(grep -v 'warnings generated' >&2)
clang-tidy-16 --quiet client/cpp/example/basics.cc -- -std=c++17 -Iclient/cpp/include -isystem build/proto 2>/dev/null
