# shellcheck shell=bash
# Drives Android's own framework code, under Robolectric, through the agent's
# classes, the simulator's adbd, a real adb server and the real service.

# The conformance tests that need only the demo app, and none of the simulator's faults.
conformance=(
  EachGestureReachesItsElement ARefusalNamesItsCheckAndTouchesNothing
  ASlidingButtonIsTappedOnceItRests TextReachesTheFieldAsItIs TypeAppendsFillReplacesAndClearEmpties
  APasswordIsTypedAndNeverComesBack AReadBackThatDisagreesIsNotConfirmed
  ScrollsBothWaysAndFlipsASwitchByItsLabel FindCountsAllMatchesAndReturnsUpToItsLimit
  MapListsControlsThatItsRefsAndLocatorsFind AWaitStreamsProgressAndEndsOnAnyExpectation
  ATimeoutFoldsWhatItSawAndOffersNearMisses AStaleRefIsAbsentAndAnUnknownOneIsRefused
  ABatchRunsEveryKindOfStep TwoHundredWaitsEndOnOneCapture
  AnUnknownOrUnpluggedDeviceIsNotFound AWaitOutlastsAReplugAndAnAdbRestart
)

drive_level() (
  begin_scratch
  # The phone stops when its input closes, so it gets one that stays open.
  # shellcheck disable=SC2154 # Set by begin_scratch.
  mkfifo "$scratch/input"
  exec 3<>"$scratch/input"
  tests/framework/run "$1" <"$scratch/input" >"$scratch/phone.log" 2>&1 3>&- &
  started+=($!)
  await_line 'framework phone ready' "$scratch/phone.log" $!
  port=$(logged phone 'framework phone ready ')

  say "API level $1: the demo flow"
  (
    # shellcheck disable=SC2034 # Read by start_simulated_farm.
    service_flags=(--driver=agent)
    start_simulated_farm --framework_port "$port"
    uiwire map
    uiwire batch docs/examples/login.json
  )

  say "API level $1: the conformance tests"
  UIWIRE_FRAMEWORK_PORT=$port UIWIRE_FRAMEWORK_LEVEL=$1 build/bin/e2e_tests --gtest_brief=1 \
    --gtest_filter="FrameworkTest.*$(printf ':*.%s/agent' "${conformance[@]}")"
)

need_packages default-jdk-headless dexdump maven python3
build uiwired uiwire uiwire-sim e2e_tests
say "The dex matches its source"
service/drivers/android/agent/build-dex --check
(($#)) || set -- 26 newest
for level in "$@"; do
  say "API level $level: the agent's protocol"
  tests/framework/check-agent "$level"
  drive_level "$level"
done
