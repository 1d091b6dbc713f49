// YAML as a tree in which every node knows where it was written.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace uiwire::cli::flow {

struct Location {
  std::string file;
  int line = 1;
  int column = 1;

  std::string ToString() const;
};

// Something wrong in a file, found before any phone is touched.
struct Mistake : std::runtime_error {
  Mistake(const Location& where, const std::string& message)
      : std::runtime_error(where.ToString() + ": " + message) {}
};

struct Yaml;
// Shared, since an alias is the node that it names.
using YamlPtr = std::shared_ptr<const Yaml>;

struct Yaml {
  enum Kind { kNull, kScalar, kList, kMap };
  struct Entry {
    std::string key;
    Location where;
    YamlPtr value;
  };

  // Null if the key is missing or has no value.
  const Yaml* Find(const std::string& key) const;

  // Each throws Mistake, which names `what`, if the node is of another kind.
  const std::string& Text(const std::string& what) const;
  const std::vector<YamlPtr>& Items(const std::string& what) const;
  const std::vector<Entry>& Entries(const std::string& what) const;
  // A list of texts, or a lone text.
  std::vector<std::string> Texts(const std::string& what) const;

  Kind kind = kNull;
  Location where;
  std::string text;  // As written, so 007 keeps its zeros.
  bool quoted = false;
  std::vector<YamlPtr> items;
  std::vector<Entry> entries;
  // With every alias expanded.
  size_t bytes = 0;
  int height = 1;
};

// A file of at most 1 MiB. `named_at` gets the blame if there is none.
std::string ReadSource(const std::string& path, const Location& named_at);

// Its documents, less the empty ones.
std::vector<YamlPtr> ReadYaml(const std::string& path,
                              const Location& named_at);

}  // namespace uiwire::cli::flow
