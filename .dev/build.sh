# shellcheck shell=bash
build uiwired uiwire uiwire-sim
