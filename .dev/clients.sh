# shellcheck shell=bash
# Runs client/LANGUAGE/check for the languages named, or for all. Each gets a new
# phone at its login screen, and a service that allows one open call, so that a
# check can tell whether cancelling a wait really ended it.

[[ -n ${UIWIRE_BIN:-} ]] || build uiwired uiwire uiwire-sim
(($#)) || set -- cpp python go java js dotnet
for language in "$@"; do
  say "The $language client"
  (
    # shellcheck disable=SC2034 # Read by start_simulated_farm.
    service_flags=(--max_open_calls=1)
    start_simulated_farm --capture_time 5ms --sdk 35
    "client/$language/check"
  )
done
