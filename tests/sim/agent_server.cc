// The socket of uiwire's agent, as docs/agent-protocol.md has it.
#include <deque>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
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

using Json = nlohmann::json;

bool FieldHasItsType(const std::string& name, const Json& value) {
  if (name == "op" || name == "text") return value.is_string();
  if (name == "append") return value.is_boolean();
  if (name == "fingers") return value.is_array();
  return name == "expect" ? value.is_object() : value.is_number();
}

// Each FlawIn function gives the message of a bad_request, or "".
std::string FlawInFields(const Json& object,
                         const std::vector<std::string>& names) {
  for (const auto& field : object.items()) {
    if (std::ranges::count(names, field.key()) == 0)
      return absl::StrCat("the only fields allowed here are [",
                          absl::StrJoin(names, ", "), "]");
  }
  for (const std::string& name : names) {
    const bool is_given = object.contains(name);
    if (!is_given && (name == "append" || name == "expect")) continue;
    if (!is_given || !FieldHasItsType(name, object.at(name)))
      return name + " is missing or has the wrong type";
    const Json& value = object.at(name);
    if (name != "value" && value.is_number() && !value.is_number_unsigned())
      return name + " is not a whole number in range";
  }
  return "";
}

std::string FlawInFingers(const Json& contacts) {
  if (contacts.empty() || contacts.size() > 10)
    return "a touch needs 1 to 10 contacts";
  for (const Json& points : contacts) {
    if (points.empty()) return "a contact has no points";
    int last = 0;
    for (const Json& point : points) {
      if (point.size() != 3) return "a point is not [ms, x, y]";
      const int time = point.at(0).get<int>();
      if (time < last || time > 30'000)
        return "a contact's times must rise, from 0 to at most 30000";
      last = time;
    }
  }
  return "";
}

std::string FlawInRequest(const Json& request) {
  static const auto& fields =
      *new std::map<std::string, std::vector<std::string>>{
          {"tree", {"op"}},
          {"node", {"op", "tree", "node"}},
          {"touch", {"op", "fingers", "expect"}},
          {"key", {"op", "code"}},
          {"type", {"op", "text"}},
          {"set_text", {"op", "text", "append", "expect"}},
          {"set_progress", {"op", "tree", "node", "value"}},
          {"get_clipboard", {"op"}},
          {"set_clipboard", {"op", "text"}}};
  if (!request.is_object())
    return "the request is not one JSON object in UTF-8";
  if (!request.contains("op") || !request.at("op").is_string())
    return "op is missing or has the wrong type";
  const auto op = fields.find(request.at("op").get<std::string>());
  if (op == fields.end()) return "unknown op";
  std::string flaw = FlawInFields(request, op->second);
  if (flaw.empty() && request.contains("fingers"))
    flaw = FlawInFingers(request.at("fingers"));
  if (flaw.empty() && request.contains("expect"))
    flaw = FlawInFields(request.at("expect"), {"tree", "node"});
  return flaw;
}

bool IsOverTheAgentsLimits(const std::string& xml) {
  int open = 0;
  for (const absl::string_view tag : absl::StrSplit(xml, '<')) {
    if (absl::StartsWith(tag, "/node")) --open;
    if (!absl::StartsWith(tag, "node")) continue;
    if (open == 1000) return true;
    if (!absl::StrContains(tag, "/>")) ++open;
  }
  return xml.size() > 16 << 20;
}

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

  bool was_there() const { return !was_.empty(); }
  bool is_gone() const { return !is_; }
  bool has_focus() const { return is_.attribute("focused").as_bool(); }
  const std::string& path() const { return path_; }

  // Why input for it is stale, or "".
  std::string Change() const {
    const char* first_words = "descendant::node[@text!=''][1]/@text";
    const auto words = [&](pugi::xml_node node) {
      return pugi::xpath_query(first_words).evaluate_string(node);
    };
    if (is_gone()) return "the node is gone";
    if (Differs({"bounds", "text", "content-desc", "enabled", "checked"}))
      return "the node has moved or changed";
    if (words(was_) != words(is_))
      return "the node's content has moved or changed";
    return Windows(then_) == Windows(now_) ? "" : "the windows have changed";
  }

  std::string Xml() const {
    std::string xml =
        "<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>"
        "<hierarchy rotation=\"0\"><node";
    for (const pugi::xml_attribute& attribute : is_.attributes()) {
      const std::string value =
          absl::StrReplaceAll(attribute.value(), {{"&", "&amp;"},
                                                  {"<", "&lt;"},
                                                  {">", "&gt;"},
                                                  {"\"", "&quot;"},
                                                  {"\t", "&#9;"},
                                                  {"\n", "&#10;"},
                                                  {"\r", "&#13;"}});
      absl::StrAppend(&xml, " ", attribute.name(), "=\"", value, "\"");
    }
    return xml + "/></hierarchy>";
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
  explicit AgentConnection(Phone& phone)
      : phone_(phone),
        start_(
            phone.With([](PhoneState& state) { return state.agent.starts; })) {}

  // Empty if the agent has died.
  std::optional<std::string> Handle(const std::string& text) {
    if (Crashes("agent-crash")) return std::nullopt;
    std::string reply;
    try {
      reply = Route(Json::parse(text, nullptr, /*allow_exceptions=*/false));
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
  static std::string Denied() {
    return Failure("denied", "Android does not let the shell inject input");
  }
  static std::string NoFocus(bool another_has_it) {
    return Failure("no_focus", another_has_it ? "another node has input focus"
                                              : "nothing has input focus");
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
    phone_.NoteHang(fault);
    phone_.WaitUntil(
        [&](PhoneState& state) {
          return !Alive(state) || !state.faults.contains(fault);
        },
        Now() + 60min);
  }

  std::string Route(const Json& request) {
    if (const std::string flaw = FlawInRequest(request); !flaw.empty())
      return Failure("bad_request", flaw);
    const std::string op = request.at("op");
    if (op == "tree") return ReadTree();
    if (op == "get_clipboard")
      return kOk + phone_.With([](PhoneState& state) {
        return state.android.clipboard;
      });
    const Json& name =
        request.contains("expect") ? request.at("expect") : request;
    std::unique_ptr<RefreshedNode> node;
    if (name.contains("node")) {
      const bool must_rest = op == "touch" || op == "set_progress";
      node = Refresh(name, /*still_for=*/must_rest ? 35ms : 0ms);
      std::string refusal = RefusalFor(op, node.get());
      if (!refusal.empty()) return refusal;
    }
    if (op == "node") return kOk + node->Xml();
    std::string reply = op == "set_progress"
                            ? SetProgress(node->path(), request.at("value"))
                            : SendInput(op, request);
    Crashes("agent-crash-after-input");
    HangWhile("input-hang");
    return reply;
  }

  // Empty if `op` can go ahead. `node` is null if its tree is forgotten.
  std::string RefusalFor(const std::string& op, const RefreshedNode* node) {
    if (node && !node->was_there())
      return Failure("bad_request", "the tree has no such node");
    if (node && op == "node" && !node->is_gone()) return "";
    if (node && op == "set_text") {
      if (node->has_focus()) return "";
      return NoFocus(phone_.With([](PhoneState& state) {
        return state.android.FocusedField().has_value();
      }));
    }
    const std::string change = node ? node->Change() : "the tree is forgotten";
    if (change.empty()) return "";
    if (op != "node")
      phone_.With([](PhoneState& state) { ++state.agent.refusals; });
    return Failure("stale", change);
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
      return Failure("unreadable", "the app's window has no root");
    if (IsOverTheAgentsLimits(*xml))
      return Failure("too_large",
                     "the tree is over the limit of 1000 levels or 16 MiB");
    if (Strikes("cut-off")) xml->resize(xml->size() / 2);
    if (Strikes("empty-hierarchy")) xml = R"(<hierarchy rotation="0"/>)";
    const bool is_same = !trees_.empty() && *trees_.back().xml == *xml;
    trees_.push_back(
        {++last_tree_, read_at,
         is_same ? trees_.back().xml : std::make_shared<std::string>(*xml)});
    if (trees_.size() > 8) trees_.pop_front();
    return absl::StrCat(R"({"ok":true,"tree":)", last_tree_,
                        R"(,"width":1080,"height":2400})", "\n", *xml);
  }

  // Null if its tree is forgotten.
  std::unique_ptr<RefreshedNode> Refresh(const Json& name, Duration still_for) {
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
    if (!slider) return Failure("rejected", "the view refused the action");
    if (std::stod(slider->text) == value) return kOk;
    const std::string text = absl::StrCat(value);
    Inject(phone_, "set-progress " + text,
           [&](Android&) { slider->on_value(text); });
    return kOk;
  }

  std::string SendInput(const std::string& op, const Json& request) {
    if (op == "type" || op == "set_text")
      return Type(op, request.at("text"), request.value("append", false));
    if (op != "set_clipboard" && Strikes("input-denied")) return Denied();
    if (op == "touch") {
      Touch(request.at("fingers"));
    } else if (op == "set_clipboard") {
      Inject(phone_, "clipboard",
             [&](Android& android) { android.clipboard = request.at("text"); });
    } else {
      const int code = request.at("code");
      Inject(phone_, absl::StrCat("keyevent ", code),
             [&](Android& android) { android.Key(code); });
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
      return NoFocus(/*another_has_it=*/false);
    // An accessibility action needs no permission to inject events.
    if (as_keys && Strikes("input-denied")) return Denied();
    if (adds && !as_keys && field->password && !held.empty())
      return Failure("unsupported",
                     "only keys can add to a password, and this has none");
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
