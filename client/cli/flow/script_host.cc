// The side of script.h that uses Duktape.

#include <duktape.h>
#include <malloc.h>
#include <signal.h>
#include <unistd.h>

#include <iostream>

#include "client/cli/flow/script.h"
#include "re2/re2.h"

namespace uiwire::cli::flow {
namespace {

// Its value is the function that answers one request. Duktape itself has no way
// to reach files or the network.
constexpr char kPrelude[] = R"js((function (global) {
  var encode = Duktape.enc, parse = JSON.parse, printed, names = [];
  delete global.Duktape;

  function text(value) {
    var words = String(value);
    if (words.length > 1048576) throw new RangeError('a value is over 1 MiB');
    // Half an emoji is not valid in JSON.
    return new TextDecoder().decode(new TextEncoder().encode(words));
  }
  function refuse(name) {
    Object.defineProperty(global, name, {get: function () {
      throw Object.assign(new Error('scripts in uiwire have no `' + name + '`'), {isOurs: true});
    }});
  }
  function log() {
    if (printed.length < 1000) printed.push(text([].map.call(arguments, String).join(' ').slice(0, 4096)));
  }
  refuse('http');
  refuse('faker');
  global.output = {};
  global.json = parse;
  global.console = {log: log, info: log, warn: log, error: log};
  global.relativePoint = function (x, y) {
    return Math.ceil(x * 100) + '%,' + Math.ceil(y * 100) + '%';
  };

  return function (line) {
    var request = parse(line), reply = {printed: printed = []};
    try {
      names.forEach(function (name) { global[name] = undefined; });
      names = Object.keys(request.variables);
      names.forEach(function (name) { global[name] = request.variables[name]; });
      global.maestro = request.maestro;
      // An unset variable is undefined, and no error.
      (request.source.match(/[A-Za-z_]\w*/g) || []).forEach(function (word) {
        if (!(word in global)) global[word] = undefined;
      });
      reply.value = text((0, eval)(request.source));
    } catch (error) {
      // A syntax error has its line already, and ours are the prelude's.
      var hasLine = error instanceof Error && !(error instanceof SyntaxError) && !error.isOurs &&
          request.source.indexOf('\n') >= 0;
      reply.error = text(error) + (hasLine ? ' (line ' + error.lineNumber + ')' : '');
    }
    return encode('jc', reply);
  };
})(this))js";

// Ends the process at the limit, so that no script can catch that and go on.
void* Reallocate(void* used_bytes, void* block, size_t size) {
  constexpr size_t kMostBytes = 64 << 20;
  size_t& used = *static_cast<size_t*>(used_bytes);
  used -= malloc_usable_size(block);
  if (used + size > kMostBytes) std::_Exit(1);
  if (size == 0) {
    std::free(block);
    return nullptr;
  }
  void* moved = std::realloc(block, size);
  if (moved == nullptr) std::_Exit(1);
  used += malloc_usable_size(moved);
  return moved;
}

using Heap = std::unique_ptr<duk_context, void (*)(duk_context*)>;

}  // namespace

std::optional<SyntaxError> FindSyntaxError(const std::string& source) {
  static const Heap heap(duk_create_heap_default(), duk_destroy_heap);
  std::optional<SyntaxError> error;
  if (duk_pcompile_lstring(heap.get(), DUK_COMPILE_EVAL, source.data(),
                           source.size()) != 0) {
    error = {duk_safe_to_string(heap.get(), -1)};
    static const RE2& line = *new RE2(R"( \(line (\d+)[^)]*\)$)");
    RE2::PartialMatch(error->message, line, &error->line);
    RE2::Replace(&error->message, line, "");
  }
  duk_pop(heap.get());
  return error;
}

void RunScriptHost() {
  // Ctrl-C reaches the whole process group, and is the runner's to handle.
  signal(SIGINT, SIG_IGN);
  size_t used = 0;
  duk_context* heap = duk_create_heap(
      [](void* count, size_t size) { return Reallocate(count, nullptr, size); },
      Reallocate, [](void* count, void* block) { Reallocate(count, block, 0); },
      &used, nullptr);
  duk_eval_string(heap, kPrelude);
  for (std::string line; std::getline(std::cin, line);) {
    alarm(kScriptSeconds);
    duk_dup(heap, -1);
    duk_push_lstring(heap, line.data(), line.size());
    const bool answered = duk_pcall(heap, 1) == 0;
    std::cout << (answered ? duk_safe_to_string(heap, -1)
                           : R"({"error": "it broke the engine"})")
              << std::endl;
    duk_pop(heap);
    alarm(0);
  }
  std::_Exit(0);
}

}  // namespace uiwire::cli::flow
