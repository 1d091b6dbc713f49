// The socket of uiwire's agent, as docs/agent-protocol.md has it.
#include <deque>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"
#include "pugixml.hpp"
#include "tests/sim/framework.h"
#include "tests/sim/io.h"
#include "tests/sim/servers.h"
#include "tests/sim/tools.h"
#include "tests/sim/uia2_touch.h"
#include "tests/sim/xpath.h"

namespace uiwire::sim {
namespace {

// A node of an earlier tree, beside the view that is in its place now.
class RefreshedNode {
 public:
  RefreshedNode(const std::string& then, int index, const std::string& now) {
    then_.load_string(then.c_str());
    now_.load_string(now.c_str());
    was_ = then_.select_node(absl::StrCat("(//node)[", index + 1, "]").c_str())
               .node();
    // A list recycles its views, so a view is a place in the tree and a kind.
    for (pugi::xml_node at = was_; at.parent(); at = at.parent()) {
      const std::string key = at.attribute("index") ? "index" : "layer";
      path_.insert(
          0, absl::StrCat(
                 "/", at.name(),
                 at.attribute(key.c_str())
                     ? absl::StrCat("[@", key, "=",
                                    at.attribute(key.c_str()).value(), "]")
                     : ""));
    }
    if (was_) is_ = now_.select_node(path_.c_str()).node();
    if (Differs({"class", "resource-id"})) is_ = {};
  }

  bool is_gone() const { return !is_; }
  bool has_focus() const { return is_.attribute("focused").as_bool(); }
  const std::string& path() const { return path_; }

  bool has_changed() const {
    const char* first_words = "descendant::node[@text!=''][1]/@text";
    const auto words = [&](pugi::xml_node node) {
      return pugi::xpath_query(first_words).evaluate_string(node);
    };
    return is_gone() ||
           Differs({"bounds", "text", "content-desc", "enabled", "checked"}) ||
           words(was_) != words(is_) || Windows(then_) != Windows(now_);
  }

  std::string Xml() {
    is_.remove_children();
    std::ostringstream xml;
    is_.print(xml, "", pugi::format_raw);
    return "<hierarchy rotation=\"0\">" + xml.str() + "</hierarchy>";
  }

 private:
  bool Differs(std::initializer_list<const char*> names) const {
    return std::ranges::any_of(names, [&](const char* name) {
      return std::string(was_.attribute(name).value()) !=
             is_.attribute(name).value();
    });
  }
  static std::string Windows(const pugi::xml_document& document) {
    std::string windows;
    for (const pugi::xpath_node& part :
         document.select_nodes("//window/@bounds | //window/node/@package"))
      windows += part.attribute().value();
    return windows;
  }

  pugi::xml_document then_;
  pugi::xml_document now_;
  pugi::xml_node was_;
  pugi::xml_node is_;
  std::string path_;
};

class AgentConnection {
 public:
  using Json = nlohmann::json;

  explicit AgentConnection(Phone& phone)
      : phone_(phone),
        start_(
            phone.With([](PhoneState& state) { return state.agent.starts; })) {}

  // Empty if the agent has died.
  std::optional<std::string> Handle(const std::string& text) {
    if (Crashes("agent-crash")) return std::nullopt;
    std::string reply;
    try {
      reply = Route(Json::parse(text));
    } catch (const Json::exception&) {
      reply = Failure("bad_request", "the request is not understood");
    }
    if (Crashes("")) return std::nullopt;
    return Strikes("agent-bad-frame") ? "Segmentation fault" : reply;
  }

 private:
  struct Tree {
    int number;
    Instant read_at;
    std::shared_ptr<const std::string> xml;
  };

  static constexpr char kOk[] = "{\"ok\":true}\n";
  static std::string Failure(const std::string& code,
                             const std::string& message) {
    return Json{{"error", code}, {"message", message}}.dump() + "\n";
  }

  bool Alive(PhoneState& state) const {
    return !state.agent.socket.empty() && state.agent.starts == start_;
  }
  bool Strikes(const std::string& fault) {
    return phone_.With([&](PhoneState& state) { return state.Strikes(fault); });
  }
  bool Crashes(const std::string& fault) {
    return phone_.With([&](PhoneState& state) {
      if (Alive(state) && state.Strikes(fault)) state.StopAgent();
      return !Alive(state);
    });
  }
  void SleepUntil(Instant time) {
    phone_.WaitUntil([&](PhoneState& state) { return !Alive(state); }, time);
  }
  void HangWhile(const std::string& fault) {
    phone_.WaitUntil(
        [&](PhoneState& state) {
          return !Alive(state) || !state.faults.contains(fault);
        },
        Now() + 60min);
  }

  std::string Route(const Json& request) {
    const std::string op = request.at("op");
    if (op == "tree") return ReadTree();
    if (op == "node") {
      const auto node = Refresh(request);
      return node && !node->is_gone() ? kOk + node->Xml()
                                      : Failure("stale", "the node is gone");
    }
    const Json* expected = op == "set_progress"         ? &request
                           : request.contains("expect") ? &request["expect"]
                                                        : nullptr;
    const auto node =
        expected
            ? Refresh(*expected, /*still_for=*/op == "set_text" ? 0ms : 35ms)
            : nullptr;
    if (node && op == "set_text") {
      if (!node->has_focus())
        return Failure("no_focus", "another node has focus");
    } else if (expected && (!node || node->has_changed())) {
      phone_.With([](PhoneState& state) { ++state.agent.refusals; });
      return Failure("stale", "the node has changed");
    }
    if (Strikes("input-denied"))
      return Failure(
          "denied",
          "java.lang.SecurityException: requires INJECT_EVENTS permission");
    std::string reply = op == "set_progress"
                            ? SetProgress(node->path(), request.at("value"))
                            : SendInput(op, request);
    Crashes("agent-crash-after-input");
    HangWhile("input-hang");
    return reply;
  }

  std::string ReadTree() {
    const Duration time = phone_.With([](PhoneState& state) {
      ++state.captures_started;
      return state.options.source_time;
    });
    HangWhile("hang");
    const Instant read_at = Now();
    std::optional<std::string> xml = phone_.With(AgentXml);
    SleepUntil(read_at + time);
    HangWhile("hang-after-read");
    if (!xml || Strikes("null-root"))
      return Failure("unreadable", "no window has a root");
    if (Strikes("cut-off")) xml->resize(xml->size() / 2);
    if (Strikes("empty-hierarchy")) xml = R"(<hierarchy rotation="0"/>)";
    const bool is_same = !trees_.empty() && *trees_.back().xml == *xml;
    trees_.push_back(
        {++last_tree_, read_at,
         is_same ? trees_.back().xml : std::make_shared<std::string>(*xml)});
    if (trees_.size() > 8) trees_.pop_front();
    return absl::StrCat(R"({"ok":true,"width":1080,"height":2400,"tree":)",
                        last_tree_, "}\n", *xml);
  }

  // Null if its tree is forgotten.
  std::unique_ptr<RefreshedNode> Refresh(const Json& name,
                                         Duration still_for = {}) {
    const auto tree =
        std::ranges::find(trees_, name.at("tree").get<int>(), &Tree::number);
    if (tree == trees_.end()) return nullptr;
    SleepUntil(std::max(tree->read_at + still_for, Now()) +
               phone_.With([](PhoneState& state) {
                 ++state.agent.node_reads;
                 return state.options.node_time;
               }));
    return std::make_unique<RefreshedNode>(*tree->xml, name.at("node"),
                                           phone_.With(AgentXml).value_or(""));
  }

  std::string SetProgress(const std::string& path, double value) {
    const std::optional<View> slider = phone_.With([&](PhoneState& state) {
      return FindAdjustable(state.android, {Dialect::kAgent}, path);
    });
    if (!slider || std::stod(slider->text) == value)
      return Failure("rejected", "the view refused the value");
    const std::string text = absl::StrCat(value);
    Inject(phone_, "set-progress " + text,
           [&](Android&) { slider->on_value(text); });
    return kOk;
  }

  std::string SendInput(const std::string& op, const Json& request) {
    if (op == "type" || op == "set_text")
      return Type(op, request.at("text"), request.value("append", false));
    if (op == "touch") {
      Touch(request.at("fingers"));
    } else if (op == "set_clipboard") {
      Inject(phone_, "clipboard",
             [&](Android& android) { android.clipboard = request.at("text"); });
    } else if (op == "key") {
      const int code = request.at("code");
      Inject(phone_, absl::StrCat("keyevent ", code),
             [&](Android& android) { android.Key(code); });
    } else {
      return Failure("bad_request", "there is no such op");
    }
    return kOk;
  }

  std::string Type(const std::string& op, const std::string& text,
                   bool append) {
    const bool adds = op == "type" || append;
    const bool as_keys = adds && std::ranges::all_of(text, absl::ascii_isprint);
    const auto [field, held] = phone_.With([](PhoneState& state) {
      const std::optional<View> view = state.android.FocusedField();
      // A placeholder is the field's text, as far as Android says.
      return std::pair(view, !view ? ""
                             : view->field->empty() && view->hint.empty()
                                 ? view->placeholder
                                 : *view->field);
    });
    if (!field && (op == "set_text" || !as_keys))
      return Failure("no_focus", "no field has focus");
    if (adds && !as_keys && field->password && !held.empty())
      return Failure("unsupported", "a password cannot be read, to add to it");
    const std::string whole = adds && !as_keys ? held + text : text;
    Inject(phone_, (as_keys ? "text " : "set-text ") + whole,
           [&](Android& android) {
             as_keys ? android.Type(whole) : void(android.SetText(whole));
           });
    return kOk;
  }

  void Touch(const Json& contacts) {
    std::vector<std::vector<Stroke>> fingers;
    int end = -1;
    for (const Json& points : contacts) {
      const auto place = [](const Json& point) {
        return Point{point.at(1), point.at(2)};
      };
      Stroke stroke = {place(points.at(0)), place(points.back()),
                       points.at(0).at(0)};
      for (size_t i = 1; i < points.size() && place(points[i]) == stroke.from;
           ++i)
        stroke.held = points[i].at(0).get<int>() - stroke.down_at;
      if (fingers.empty() || stroke.down_at <= end) fingers.emplace_back();
      fingers.back().push_back(stroke);
      end = std::max<int>(end, points.back().at(0));
    }
    SleepUntil(Now() + end * 1ms);
    InjectStrokes(phone_, fingers);
  }

  Phone& phone_;
  const int start_;
  std::deque<Tree> trees_;
  int last_tree_ = 0;
};

void ServeAgent(Phone& phone, int socket) {
  AgentConnection connection(phone);
  const auto reversed = [](const std::string& bytes) {
    return std::string(bytes.rbegin(), bytes.rend());
  };
  while (const std::optional<std::string> length = ReadExactly(socket, 4)) {
    const uint32_t size = FromLittleEndian(reversed(*length));
    const auto request =
        size > 64 << 10 ? std::nullopt : ReadExactly(socket, size);
    const auto reply = request ? connection.Handle(*request) : std::nullopt;
    if (!reply ||
        !WriteAll(socket, reversed(ToLittleEndian(reply->size())) + *reply))
      return;
  }
}

}  // namespace

std::optional<std::string> AgentXml(PhoneState& state) {
  // The active root alone is what a dump of Android 15 has.
  if (state.faults.contains("no-window-list"))
    return state.android.Xml({.sdk = 35});
  return state.android.Xml(
      {.dialect = Dialect::kAgent, .toast = state.android.app.toast()});
}

std::function<void(int)> FindAbstractSocket(Phone& phone,
                                            const std::string& name) {
  const auto [port, listening] = phone.With([](PhoneState& state) {
    return std::pair(state.options.framework_port, state.agent.socket);
  });
  if (port != 0) return FindFrameworkSocket(phone, port, name);
  if (name.empty() || name != listening) return nullptr;
  return [&phone](int socket) { ServeAgent(phone, socket); };
}

}  // namespace uiwire::sim
