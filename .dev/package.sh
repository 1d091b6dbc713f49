# shellcheck shell=bash
# `./dev package` makes the Debian package. `package check` also tries it, unpacked,
# and `package source` tries an install from a fresh clone. UIWIRE_BIN names
# binaries that are already built.

binaries=$(realpath -m "${UIWIRE_BIN:-build/bin}")
PATH=$binaries:$PATH # For uiwire-sim, which is never installed.
work=$(realpath "$(mktemp -d)")
trap 'rm -rf "$work"' EXIT

need_binaries() { [[ -n ${UIWIRE_BIN:-} ]] || build "$@"; }

fail() {
  echo "package: $*" >&2
  exit 1
}

# expect TEXT COMMAND...: the command must succeed and print the text.
expect() {
  local output
  output=$("${@:2}" 2>&1) || fail "\`${*:2}\` failed: $output"
  [[ $output == *"$1"* ]] || fail "\`${*:2}\` did not print \`$1\`: $output"
  echo "ok  ${*:2}"
}

# Those whose archives cmake/static_cli.cmake links into `uiwire`.
linked_in=(
  libabsl-dev libc-ares-dev libgrpc++-dev libpcre2-dev libprotobuf-dev libpugixml-dev libre2-dev
  libutf8proc-dev libyaml-dev zlib1g-dev
)

# lay_out ROOT: puts the package's files under ROOT.
lay_out() {
  local share=$1/usr/share library
  install -Ds -t "$1/usr/bin" "$binaries"/{uiwired,uiwire,uiwire-inspect,uiwire-script}
  install -Dm644 -t "$1/lib/systemd/system" deploy/systemd/*.service
  install -Dm644 -t "$1/etc/uiwire" deploy/systemd/uiwired.flags
  install -Dm644 -t "$1/usr/include/uiwire/v1" proto/uiwire/v1/*.proto
  install -Dm644 -t "$share/uiwire/apks" build/share/uiwire/apks/*.apk
  install -Dm644 -t "$share/uiwire/prometheus" deploy/prometheus/alerts.yaml
  install -Dm644 -t "$share/doc/uiwire" README.md CHANGELOG.md CONTRIBUTING.md deploy/debian/copyright
  for library in "${linked_in[@]}"; do
    install -Dm644 "/usr/share/doc/$library/copyright" "$share/doc/uiwire/linked/${library%-dev}"
  done
  cp -r --no-preserve=mode docs "$share/doc/uiwire"
  install -Dm644 deploy/completion/uiwire.bash "$share/bash-completion/completions/uiwire"
  ln -s uiwire "$share/bash-completion/completions/uiwired"
  install -Dm644 deploy/completion/uiwire.zsh "$share/zsh/vendor-completions/_uiwire"
  mkdir -p "$share"/man/man{1,8}
  deploy/man-page "$1/usr/bin/uiwire" 1 | gzip -9n >"$share/man/man1/uiwire.1.gz"
  deploy/man-page "$1/usr/bin/uiwired" 8 | gzip -9n >"$share/man/man8/uiwired.8.gz"
}

# Leaves the package, alone, in build/package.
make_package() (
  need_packages binutils dpkg-dev
  need_binaries uiwired uiwire
  fetch_apks
  say "Making the package"
  umask 022
  # dpkg's tools expect the layout of a source package.
  root=$work/debian/uiwire
  lay_out "$root"
  install -D -t "$root/DEBIAN" deploy/debian/{postinst,prerm,postrm}
  version=$("$binaries/uiwired" --version | cut -d' ' -f2)
  maintainer="${DEBFULLNAME:-uiwire maintainers} <${DEBEMAIL:-root@localhost}>"
  sed "1a Maintainer: $maintainer" deploy/debian/control >"$work/debian/control"
  printf 'uiwire (%s) unstable; urgency=medium\n\n  * Built by ./dev package.\n\n -- %s  %s\n' \
    "$version" "$maintainer" "$(date -uR -d "@${SOURCE_DATE_EPOCH:-$EPOCHSECONDS}")" \
    >"$work/debian/changelog"
  gzip -9n <"$work/debian/changelog" >"$root/usr/share/doc/uiwire/changelog.gz"
  (
    cd "$work" || exit
    dpkg-shlibdeps --warnings=0 "$root"/usr/bin/*
    # shellcheck disable=SC2016 # They are dpkg's variables.
    sources=$(dpkg-query -W -f '${source:Package} (= ${source:Version}), ' "${linked_in[@]}")
    dpkg-gencontrol -P"$root" -DBuilt-Using="${sources%, }"
    cd "$root" || exit
    find etc -type f -printf '/%p\n' >DEBIAN/conffiles
    find lib usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums
  )
  rm -rf build/package
  mkdir -p build/package
  # The APKs are most of it, and barely shrink at a higher level.
  dpkg-deb --root-owner-group -Zxz -z1 --build "$root" build/package
)

# try_installed PREFIX: drives a simulated phone with the programs in PREFIX/bin,
# from outside the checkout.
try_installed() (
  say "The programs in $1"
  cp docs/examples/login.json "$work"
  cd "$work" || exit
  UIWIRE_BIN=$1/bin
  start_simulated_farm --capture_time 5ms --sdk 35
  expect "$1/bin/uiwired" command -v uiwired
  expect "$1/bin/uiwire" command -v uiwire
  expect '<hierarchy' uiwire dump
  expect testid=submit uiwire find 'text=Sign in'
  expect Email uiwire wait testid=email
  expect 'Battery saver' uiwire batch login.json
  expect "$1/share/uiwire/apks and match their hashes" uiwire doctor
)

# completions WORD...: prints what Tab offers for the last word.
completions() {
  local COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
  _uiwire "$1" "${*: -1}"
  echo "[${COMPREPLY[*]}]"
}

check_help() {
  say "Man pages and completion"
  local PATH=$1/usr/bin:$PATH
  for page in "$1"/usr/share/man/man*/*; do
    warnings=$(LC_ALL=C.UTF-8 MANWIDTH=100 man --warnings -l "$page" 2>&1 >/dev/null)
    [[ -z $warnings ]] || fail "$page: $warnings"
  done
  expect 'uiwire lease acquire [OPTIONS]' man -M "$1/usr/share/man" uiwire
  expect --drain_timeout= man -M "$1/usr/share/man" uiwired
  # shellcheck source=deploy/completion/uiwire.bash
  source "$1/usr/share/bash-completion/completions/uiwired"
  expect '[doctor]' completions uiwire doct
  expect '[acquire]' completions uiwire --serial tap lease acq
  expect '[--ttl]' completions uiwire lease acquire --tt
  expect '[--json]' completions uiwire find --js
  expect '[execute]' completions uiwire token --class ex
  expect '[--drain_timeout=]' completions uiwired --drai
  while read -r flag; do
    expect "[$flag]" completions uiwired "$flag"
  done < <(grep -o -- '--[a-z_]*=' "$1/etc/uiwire/uiwired.flags")
}

check_units() {
  say "The systemd units"
  if ! command -v systemd-analyze >/dev/null; then
    echo "Skipped: there is no systemd-analyze."
    return
  fi
  local unit copy problems
  for unit in "$1"/lib/systemd/system/*; do
    copy=$work/${unit##*/}
    sed "s|=/usr/bin/uiwired|=$1/usr/bin/uiwired|" "$unit" >"$copy"
    problems=$(systemd-analyze verify --man=no "$copy" 2>&1) || fail "$problems"
    # An unknown setting is only a warning.
    [[ $problems != *"${unit##*/}"* ]] || fail "$problems"
    expect 'exposure level' systemd-analyze security --offline=true --threshold=20 "$copy"
  done
}

# Taken out of Debian's prometheus package, since installing that starts a server.
fetch_promtool() (
  cd "$work" || exit
  apt-get download -qq -o APT::Sandbox::User=root prometheus ||
    fail "cannot get promtool; run apt-get update, or put it on the PATH"
  dpkg-deb --fsys-tarfile prometheus_*.deb | tar x ./usr/bin/promtool
  install -D -t "$1" usr/bin/promtool
)

check_alerts() {
  say "The alert rules"
  local PATH=$PATH:$PWD/build/tools
  command -v promtool >/dev/null || fetch_promtool "$PWD/build/tools"
  local rules=$1/usr/share/uiwire/prometheus/alerts.yaml metric
  expect SUCCESS promtool check rules "$rules"
  expect SUCCESS promtool test rules deploy/prometheus/alerts_test.yaml
  # In the program, since a scrape lacks the series of failures yet to happen.
  while read -r metric; do
    grep -qaP "$metric\\x00" "$1/usr/bin/uiwired" || fail "uiwired has no metric $metric"
  done < <(grep -o 'uiwire_[a-z_]*' "$rules" | sed -E 's/_(bucket|count|sum)$//' | sort -u)
}

check_package() {
  need_packages adb man-db procps shellcheck
  need_binaries uiwire-sim
  local root=$work/unpacked
  dpkg-deb -x build/package/*.deb "$root"
  shellcheck deploy/debian/{postinst,prerm,postrm} deploy/completion/uiwire.bash
  # shellcheck disable=SC2034 # Read by start_simulated_farm.
  service_flags=(--flagfile="$root/etc/uiwire/uiwired.flags")
  try_installed "$root/usr"
  check_help "$root"
  check_units "$root"
  check_alerts "$root"
}

# Only what is committed takes part, and nothing installed may need the clone.
check_source() {
  need_packages git
  need_binaries uiwire-sim
  say "Building a fresh clone"
  git clone --quiet "file://$PWD" "$work/clone"
  (
    cd "$work/clone" || exit
    ./dev setup
    cmake -S . -B build -G Ninja --log-level=WARNING -DUIWIRE_BUILD_TESTS=OFF
    cmake --build build -j "$(nproc)"
    cmake --install build --prefix "$work/prefix" >/dev/null
  )
  rm -rf "$work/clone"
  try_installed "$work/prefix"
}

case ${1:-} in
  "") make_package ;;
  check)
    make_package
    check_package
    ;;
  source) check_source ;;
  *) fail "usage: ./dev package [check|source]" ;;
esac
