version: v2
clean: true
inputs:
  - directory: ../../proto
plugins:
  - local: protoc-gen-ts_proto
    out: src/generated
    # One run sees every file, so that the index lists them all.
    strategy: all
    opt:
      - env=node
      - esModuleInterop=true
      - importSuffix=.js
      - outputIndex=true
      - outputServices=grpc-js
      - removeEnumPrefix=true
