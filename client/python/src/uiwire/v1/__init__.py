"""The stubs, generated from proto/uiwire/v1 when the package is built."""
