# shellcheck shell=bash
# With arguments, runs only those scenarios; `micro` is parse and query.

build uiwire-microbench uiwire-bench
need_etcd
missed=0
if [[ $# == 0 || $1 == micro ]]; then
  build/bin/uiwire-microbench --benchmark_min_time=0.1 --benchmark_repetitions=9 \
    --benchmark_enable_random_interleaving=true || missed=1
  [[ $# == 1 ]] && exit $missed
  [[ $# == 0 ]] || shift
fi
if [[ $# == 0 || " $* " == *" peers "* ]]; then
  need_packages python3-venv
  [[ -d build/peers ]] || python3 -m venv build/peers
  build/peers/bin/pip install -q --disable-pip-version-check -r tests/bench/requirements.txt
  export UIWIRE_BENCH_PYTHON=$PWD/build/peers/bin/python
fi
build/bin/uiwire-bench "$@" || missed=1
exit $missed
