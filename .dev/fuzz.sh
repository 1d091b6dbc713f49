# shellcheck shell=bash
# `./dev fuzz SECONDS [TARGET...]`. What libFuzzer learns, and any input that
# fails, is kept under build-fuzz/corpus.

seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]})) || mapfile -t targets < <(ls tests/fuzz/seeds)
need_packages clang-16 libclang-rt-16-dev
configure build-fuzz -DCMAKE_C_COMPILER=clang-16 -DCMAKE_CXX_COMPILER=clang++-16 \
  -DCMAKE_BUILD_TYPE=RelWithDebInfo -DCMAKE_CXX_FLAGS_RELWITHDEBINFO="-O1 -gline-tables-only" \
  -DUIWIRE_FUZZ=ON -DUIWIRE_SANITIZE=address,undefined
cmake --build build-fuzz -j "$(nproc)" --target "${targets[@]/#/fuzz_}"
for target in "${targets[@]}"; do
  say "Fuzzing $target for ${seconds}s"
  corpus=build-fuzz/corpus/$target
  mkdir -p "$corpus"
  "build-fuzz/bin/fuzz_$target" -max_total_time="$seconds" -max_len=8192 -timeout=20 -verbosity=0 \
    -print_funcs=0 -print_final_stats=1 -artifact_prefix="$corpus-" "$corpus" "tests/fuzz/seeds/$target"
done
