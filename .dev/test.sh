# shellcheck shell=bash

folder=build
target=all
case ${1:-} in
  asan)
    shift
    folder=build-asan
    target=tests
    configure $folder -DCMAKE_BUILD_TYPE=Debug -DUIWIRE_SANITIZE=address,undefined
    ;;
  tsan)
    # gRPC's own threads drown ThreadSanitizer in reports, so only the core runs.
    shift
    folder=build-tsan
    target=core_tests
    configure $folder -DCMAKE_BUILD_TYPE=Debug -DUIWIRE_SANITIZE=thread
    export TSAN_OPTIONS=suppressions=$PWD/tests/support/tsan.supp
    set -- -L core_tests "$@"
    ;;
  *) configure $folder ;;
esac
need_etcd
fetch_apks || echo "Without the APKs, the tests that install them are skipped." >&2
cmake --build $folder -j "$(nproc)" --target $target
# Most tests wait on timeouts rather than the processor.
ctest --test-dir $folder -j "$((3 * $(nproc)))" --output-on-failure --no-tests=error "$@"
