# Used by proto/check. Nothing here needs a schema registry or a remote plugin.
version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
    # The comments are the API reference, so everything must have one.
    - COMMENTS
breaking:
  use:
    # The strictest set: generated code must keep compiling, not only parsing.
    - FILE
