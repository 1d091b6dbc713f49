# shellcheck shell=bash
# The pinned tools of the scripts in this folder, which run from the project's
# root. Each is installed on first use, in a folder named for its version.

BUF_VERSION=1.76.0
PROTOC_GEN_DOC_VERSION=1.5.1

need_buf() {
  local folder=$PWD/build/tools/buf-$BUF_VERSION
  [[ -x $folder/node_modules/.bin/buf ]] ||
    npm install --prefix "$folder" --loglevel=error --no-audit --no-fund --ignore-scripts \
      "@bufbuild/buf@$BUF_VERSION" >&2
  PATH=$folder/node_modules/.bin:$PATH
}

need_protoc_gen_doc() {
  local folder=$PWD/build/tools/protoc-gen-doc-$PROTOC_GEN_DOC_VERSION
  [[ -x $folder/protoc-gen-doc ]] || GOBIN=$folder go install \
    "github.com/pseudomuto/protoc-gen-doc/cmd/protoc-gen-doc@v$PROTOC_GEN_DOC_VERSION"
  PATH=$folder:$PATH
}
