# shellcheck shell=bash
# Shared by the commands of ./dev, which run from the project's root.

BUILD_PACKAGES=(
  adb bubblewrap ca-certificates ccache cmake curl g++ libabsl-dev libbenchmark-dev libboost-dev
  libcli11-dev libgmock-dev libgrpc++-dev libgtest-dev libpng-dev libprotobuf-dev
  libpugixml-dev libre2-dev libspdlog-dev libsqlite3-dev libssl-dev libturbojpeg0-dev libutf8proc-dev mksh
  ninja-build nlohmann-json3-dev pkg-config protobuf-compiler protobuf-compiler-grpc
  fonts-dejavu-core libstb-dev libcpp-httplib-dev libcurl4-openssl-dev openssl prometheus-cpp-dev toybox libzip-dev
  libjavascriptcoregtk-4.1-dev libpcre2-dev libyaml-dev
)

# shellcheck disable=SC2034 # Read by lint.sh and .ci/run.
LINT_PACKAGES=(clang-format-16 clang-tidy-16 python3-venv shellcheck)

service_flags=()

say() { printf '\n\033[1m%s\033[0m\n' "$*"; }

# Installs those of the named Debian packages that are missing.
need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu. Install the equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  say "Installing ${missing[*]}"
  # apt fails if another runs, as in CI's lanes, so they take turns.
  "${as_root[@]}" flock -o /var/lib/dpkg apt-get update -qq
  "${as_root[@]}" flock -o /var/lib/dpkg env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Puts Appium's UiAutomator2 server where uiwired looks for it. The version and
# the hashes are those in service/drivers/android/uiautomator2/apks.{h,cc}.
fetch_apks() (
  version=10.6.6
  sums="8ff760a2a86b487f53090fbdcd5b0360e67d02bb811887d527a9557b0d59c80d  appium-uiautomator2-server-v$version.apk
e6f729287d72351388fd66597c35b69988b9091a7011954bf92a55d416cb1e1c  appium-uiautomator2-server-debug-androidTest.apk"
  folder=$PWD/build/share/uiwire/apks
  mkdir -p "$folder"
  cd "$folder" || exit
  sha256sum --check --status <<<"$sums" 2>/dev/null && exit

  say "Fetching the UiAutomator2 server $version"
  download=$(mktemp -d)
  trap 'rm -rf "$download"' EXIT
  cd "$download" || exit
  if command -v npm >/dev/null; then
    npm pack --silent --ignore-scripts "appium-uiautomator2-server@$version" >/dev/null &&
      tar xzf ./*.tgz --strip-components=2 package/apks
  else
    while read -r _ name; do
      curl -fsSLO "https://github.com/appium/appium-uiautomator2-server/releases/download/v$version/$name"
    done <<<"$sums"
  fi
  sha256sum --check --quiet <<<"$sums" && mv ./*.apk "$folder"
)

# Puts etcd on PATH. Debian's package is unpacked rather than installed, since
# installing it would start a server.
need_etcd() {
  command -v etcd >/dev/null && return
  local folder=$PWD/build/tools/etcd
  if [[ ! -x $folder/usr/bin/etcd ]]; then
    say "Fetching etcd"
    mkdir -p "$folder"
    (cd "$folder" && apt-get download -qq etcd-server 2>/dev/null && dpkg-deb -x ./*.deb . && rm ./*.deb) || {
      echo "Could not fetch Debian's etcd-server. Run apt-get update, or put etcd on PATH." >&2
      return 1
    }
  fi
  export PATH=$folder/usr/bin:$PATH
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
  need_packages "${BUILD_PACKAGES[@]}"
  [[ -f $1/build.ninja ]] || cmake -S . -B "$1" -G Ninja --log-level=WARNING "${@:2}"
}

# Builds the named targets, or all, into build/.
build() {
  configure build
  cmake --build build -j "$(nproc)" ${1:+--target} "$@"
}

# await_line PATTERN FILE PID: waits for a program to print a line.
await_line() {
  until grep -qs "$1" "$2"; do
    if ! kill -0 "$3" 2>/dev/null; then
      cat "$2" >&2
      return 1
    fi
    sleep 0.05
  done
}

# Makes a scratch folder, and puts our programs on PATH. What launch starts is
# stopped when the script exits.
begin_scratch() {
  export UIWIRE_BIN=${UIWIRE_BIN:-$PWD/build/bin}
  export PATH=$UIWIRE_BIN:$PATH
  unset ANDROID_SERIAL UIWIRE_LEASE_ID UIWIRE_LEASE_IDS
  scratch=$(mktemp -d)
  started=()
  trap stop_started EXIT
}

# launch NAME PATTERN COMMAND...: starts it, and waits for it to log PATTERN.
launch() {
  "${@:3}" >"$scratch/$1.log" 2>&1 &
  started+=($!)
  await_line "$2" "$scratch/$1.log" $!
}

# logged NAME PREFIX: the word that follows PREFIX in that program's log.
logged() { grep -m1 -oP "$2\K\S+" "$scratch/$1.log"; }

# Starts uiwire-sim with the arguments given, and uiwired on its private adb
# server, with service_flags. Exports UIWIRE_ADDRESS.
start_simulated_farm() {
  begin_scratch
  launch sim '^ready' uiwire-sim "$@"
  adb_server=$(logged sim '^adb_server ')
  XDG_STATE_HOME=$scratch launch uiwired 'listening on' uiwired --listen=127.0.0.1:0 \
    --adb_server="$adb_server" "${service_flags[@]}"
  UIWIRE_ADDRESS=$(logged uiwired 'listening on ')
  export UIWIRE_ADDRESS SIM_ADB_PORT=${adb_server#*:}
}

# In reverse, so that the service can still reach its phones as it stops.
stop_started() {
  local i
  for ((i = ${#started[@]} - 1; i >= 0; i--)); do
    kill "${started[i]}" 2>/dev/null || true
    wait "${started[i]}" 2>/dev/null || true
  done
  rm -rf "$scratch"
}

# A loopback port that nothing answers on, below those that the kernel hands out.
free_port() {
  local port=$((20000 + RANDOM % 10000))
  while grep -qs "$(printf ':%04X ' "$port")" /proc/net/tcp /proc/net/tcp6; do port=$((port + 1)); done
  echo "$port"
}

# Starts etcd, and the nodes a, b and c with service_flags and two phones each. Fills
# in address, pid and the first serial of each, and exports a's UIWIRE_ADDRESS.
# shellcheck disable=SC2034 # The callers read them.
start_three_nodes() {
  local etcd node
  need_etcd
  begin_scratch
  etcd=127.0.0.1:$(free_port)
  launch etcd 'ready to serve client' etcd --data-dir="$scratch/etcd" --listen-peer-urls=http://127.0.0.1:0 \
    --listen-client-urls="http://$etcd" --advertise-client-urls="http://$etcd"

  declare -gA address serial pid
  for node in a b c; do
    launch "sim-$node" '^ready' uiwire-sim --phones 2 --capture_time "${capture_time:-40ms}" --sdk 35
    launch "$node" 'listening on' uiwired --listen=127.0.0.1:0 --state_dir="$scratch/$node" \
      --adb_server="$(logged "sim-$node" 'adb_server ')" --etcd="$etcd" --node="$node" "${service_flags[@]}"
    pid[$node]=${started[-1]}
    address[$node]=$(logged "$node" 'listening on ')
    serial[$node]=$(logged "sim-$node" 'phone ')
  done
  export UIWIRE_ADDRESS=${address[a]}
}
