# shellcheck shell=bash
# Rewrites the generated files that are committed. Run it after changing proto/.

client/go/generate
proto/generate-reference
