# shellcheck shell=bash
need_packages "${BUILD_PACKAGES[@]}"
echo "Ready. Try ./dev demo"
