// Options that write straight into a request.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "client/cli/session.h"

namespace uiwire::cli {

// A subcommand, and the request that its options fill in.
template <typename Request>
struct Command {
  Command(CLI::App& parent, const std::string& name, const std::string& summary,
          const std::string& examples)
      : app(*parent.add_subcommand(name, summary)
                 ->footer(
                     "Examples:\n" + examples +
                     "\n\nThe global options also apply: see uiwire --help.")) {
  }

  void Run(std::function<void(Request&)> body) {
    app.callback([request = owner, body = std::move(body)] { body(*request); });
  }

  CLI::App& app;
  const std::shared_ptr<Request> owner = std::make_shared<Request>();
  Request& request = *owner;
};

// Sets `field` of `message` from the option's value: a string, number or flag,
// a duration such as 5s or 200ms, a time such as 10m (ago) or
// 2026-01-31T09:00:00, an enum by its short name, a selector by a locator, or a
// point as X,Y. `names` defaults to the field's own name.
CLI::Option* AddField(CLI::App& app, google::protobuf::Message& message,
                      const std::string& field, const std::string& help,
                      std::string names = "");

// Throws CLI::ValidationError if `text` does not suit the field.
void SetField(google::protobuf::Message& message, const std::string& field,
              const std::string& text);

// A positional LOCATOR, and an option for each other criterion. `--text` is
// left out if the command needs it for something else.
void AddSelectorOptions(CLI::App& app, v1::Selector& selector,
                        bool with_text = true);

std::optional<v1::Point> ParsePoint(const std::string& text);

// Finds a value by its name without the prefix, in any case.
int ParseEnum(const google::protobuf::EnumDescriptor& type,
              const std::string& text);
// `DRIVER_UIAUTOMATOR` gives `uiautomator`.
std::string ShortName(const google::protobuf::EnumDescriptor& type, int value);

}  // namespace uiwire::cli
