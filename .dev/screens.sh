# shellcheck shell=bash
# Drives the real service over a folder of saved screen dumps.

caller_folder=$OLDPWD
program=$PWD/tests/screens/main.py
need_packages python3
# With no folder there is only the usage to print.
[[ -n ${UIWIRE_BIN:-} || $# == 0 ]] || build uiwired uiwire uiwire-sim
UIWIRE_BIN=$(realpath -m "${UIWIRE_BIN:-build/bin}")
export UIWIRE_BIN PYTHONUTF8=1

# A relative FOLDER starts from where the command was typed.
cd "$caller_folder" || exit
exec python3 -B "$program" "$@"
