# shellcheck shell=bash
# Builds and tests against conda-forge's gRPC, Protobuf and Abseil, which are years
# newer than Debian's. Arguments go to ctest.

if ! command -v micromamba >/dev/null; then
  echo "This needs micromamba on PATH." >&2
  exit 1
fi
prefix=$PWD/build-conda/prefix
[[ -d $prefix ]] || micromamba create -y -q -p "$prefix" -c conda-forge libgrpc
need_packages "${BUILD_PACKAGES[@]}"
need_etcd
fetch_apks || true
# The prefix also has a newer C++ library, which its packages need, and its
# Abseil links only with NDEBUG.
PKG_CONFIG_PATH=$prefix/lib/pkgconfig configure build-conda -DCMAKE_BUILD_TYPE=Debug \
  -DCMAKE_CXX_FLAGS="-DNDEBUG -Wno-unused-result" -DCMAKE_PREFIX_PATH="$prefix" \
  -DCMAKE_EXE_LINKER_FLAGS="-L$prefix/lib -Wl,-rpath,$prefix/lib"
cmake --build build-conda -j "$(nproc)" --target tests
ctest --test-dir build-conda -j "$((2 * $(nproc)))" --output-on-failure --no-tests=error "$@"
