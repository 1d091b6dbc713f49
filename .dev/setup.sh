# shellcheck shell=bash
need_packages "${BUILD_PACKAGES[@]}"
fetch_apks
echo "Ready. Try ./dev demo"
