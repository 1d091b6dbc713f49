# shellcheck shell=bash
# Runs client/LANGUAGE/check for the languages named, or for all. Each gets a new
# phone at its login screen, and a service that allows one open call, so that a
# check can tell whether cancelling a wait really ended it.

# make_certificate NAME [ISSUER]: NAME.pem and NAME.key. Without an issuer, a CA.
make_certificate() {
  local signed=() output
  (($# == 1)) || signed=(
    -CA "$2.pem" -CAkey "$2.key" -addext basicConstraints=CA:false
    -addext "subjectAltName=DNS:localhost,IP:127.0.0.1"
  )
  output=$(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
    -subj "/CN=$1" -keyout "$1.key" -out "$1.pem" "${signed[@]}" 2>&1) || {
    echo "$output" >&2
    return 1
  }
}

# start_service VARIABLE LISTEN FLAG...: one more uiwired, with its address exported.
# shellcheck disable=SC2154 # Set by start_simulated_farm.
start_service() {
  launch "$1" 'listening on' uiwired --listen="$2" --adb_server="$adb_server" --state_dir="$scratch/$1" "${@:3}"
  export "$1=$(logged "$1" 'listening on ')"
}

# TEST_CREDENTIALS is a folder. Its `token` names the caller token-holder, and its
# certificate-holder.pem and .key name theirs. ca.pem signed every certificate.
start_guarded_services() {
  export TEST_CREDENTIALS=$scratch/credentials
  mkdir "$TEST_CREDENTIALS"
  (
    cd "$TEST_CREDENTIALS" || exit
    make_certificate ca
    make_certificate other-ca
    make_certificate service ca
    make_certificate certificate-holder ca
    uiwire token token-holder --class execute --file tokens >"$TEST_CREDENTIALS/token"
  )
  local tokens=--tokens=$TEST_CREDENTIALS/tokens
  local tls=(--tls_cert="$TEST_CREDENTIALS/service.pem" --tls_key="$TEST_CREDENTIALS/service.key")
  start_service TEST_TOKEN_ADDRESS 127.0.0.1:0 "$tokens"
  start_service TEST_TLS_ADDRESS 127.0.0.1:0 "$tokens" "${tls[@]}"
  start_service TEST_TLS_SOCKET "unix:$scratch/tls.socket" "$tokens" "${tls[@]}"
  start_service TEST_MUTUAL_ADDRESS 127.0.0.1:0 "${tls[@]}" --tls_client_ca="$TEST_CREDENTIALS/ca.pem"
}

[[ -n ${UIWIRE_BIN:-} ]] || build uiwired uiwire uiwire-sim uiwire-probe
need_packages openssl python3
# Each check passes it the command of its probe.
export TEST_CONNECTIONS=$PWD/tests/clients/connections.py
# The developer's own credentials are for some other service.
unset UIWIRE_TOKEN UIWIRE_TOKEN_FILE UIWIRE_TLS UIWIRE_TLS_CA UIWIRE_TLS_CERT UIWIRE_TLS_KEY
(($#)) || set -- cpp python go java js dotnet
for language in "$@"; do
  say "The $language client"
  (
    # shellcheck disable=SC2034 # Read by start_simulated_farm.
    service_flags=(--max_open_calls=1)
    start_simulated_farm --capture_time 5ms --sdk 35
    start_guarded_services
    "client/$language/check"
  )
done
