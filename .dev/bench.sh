# shellcheck shell=bash
# With arguments, runs only those scenarios. `micro` is parse and query, and `clients` is
# the test layers, MCP and the inspector. With UIWIRE_BIN, it builds nothing.

asked=" $* "
wants() { [[ $asked == "  " || $asked == *" $1 "* ]]; }
scenarios=()
for name in "$@"; do
  [[ $name == micro || $name == clients ]] || scenarios+=("$name")
done

[[ -n ${UIWIRE_BIN:-} ]] || build uiwire-microbench uiwire-bench uiwired uiwire uiwire-sim
bin=${UIWIRE_BIN:-build/bin}
missed=0
if wants micro; then
  "$bin/uiwire-microbench" --benchmark_min_time=0.1 --benchmark_repetitions=9 \
    --benchmark_enable_random_interleaving=true || missed=1
fi
if wants peers; then
  need_packages python3-venv
  [[ -d build/peers ]] || python3 -m venv build/peers
  build/peers/bin/pip install -q --disable-pip-version-check -r tests/bench/requirements.txt
  export UIWIRE_BENCH_PYTHON=$PWD/build/peers/bin/python
fi
if (($# == 0 || ${#scenarios[@]})); then
  need_etcd
  "$bin/uiwire-bench" "${scenarios[@]}" || missed=1
fi
if wants clients; then
  tests/bench/clients/run || missed=1
fi
exit $missed
