// Holds the service and the simulator to tests/cases/agent_frames.txt, whose
// head describes its form.
#include <fcntl.h>

#include <array>
#include <fstream>
#include <map>
#include <sstream>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "gtest/gtest.h"
#include "service/drivers/android/agent/protocol.h"
#include "service/drivers/input.h"
#include "tests/sim/io.h"
#include "tests/sim/process.h"
#include "tests/sim/servers.h"
#include "tests/sim/tools.h"

namespace uiwire::service::test::agent_frames {
namespace {

using Json = nlohmann::json;
using Step = std::pair<std::string, std::string>;

// The first word, and the rest.
Step Cut(const std::string& text, char space = ' ') {
  const size_t at = text.find(space);
  if (at == std::string::npos) return {text, ""};
  return {text.substr(0, at), text.substr(at + 1)};
}

std::map<std::string, std::vector<Step>> ReadCases() {
  std::ifstream file(UIWIRE_SOURCE_DIR "/tests/cases/agent_frames.txt");
  std::map<std::string, std::vector<Step>> cases;
  std::string name;
  for (std::string line; std::getline(file, line);) {
    const auto [verb, rest] = Cut(line);
    if (verb == "case") {
      name = rest;
    } else if (!verb.empty() && verb != "#") {
      cases[name].emplace_back(verb, rest);
    }
  }
  EXPECT_FALSE(cases.empty());
  return cases;
}

std::string FromHex(const std::string& digits) {
  std::string bytes;
  for (size_t i = 0; i < digits.size(); i += 2)
    bytes += static_cast<char>(std::stoi(digits.substr(i, 2), nullptr, 16));
  return bytes;
}

std::string Unescape(std::string text) {
  for (size_t at = text.find("\\x"); at != std::string::npos;
       at = text.find("\\x", at + 1))
    text.replace(at, 4, FromHex(text.substr(at + 2, 2)));
  return text;
}

std::string Reversed(const std::string& bytes) {
  return std::string(bytes.rbegin(), bytes.rend());
}

// From "LENGTH BYTES". A * among the bytes stands for itself.
std::string FrameOf(const std::string& text) {
  const auto [length, escaped] = Cut(text);
  const std::string bytes = Unescape(escaped);
  if (length != "*") return FromHex(length) + bytes;
  return Reversed(sim::ToLittleEndian(bytes.size())) + bytes;
}

bool FitsPattern(absl::string_view bytes, const std::string& pattern) {
  const std::vector<std::string> parts = absl::StrSplit(pattern, '*');
  if (!absl::ConsumePrefix(&bytes, Unescape(parts[0]))) return false;
  for (size_t i = 1; i < parts.size(); ++i) {
    const std::string part = Unescape(parts[i]);
    const size_t at =
        i + 1 < parts.size() ? bytes.find(part) : bytes.rfind(part);
    if (at == absl::string_view::npos) return false;
    bytes.remove_prefix(at + part.size());
  }
  return bytes.empty();
}

adb::Deadline Patience() { return adb::After(30s); }

adb::Socket Adopt(adb::Fd fd) {
  fcntl(fd.get(), F_SETFL, O_NONBLOCK);
  return adb::Socket(std::move(fd), nullptr);
}

// The field of a request that carries an `input` line's arguments.
Json FieldFor(const std::string& line) {
  const auto [kind, rest] = Cut(line);
  std::array<int, 5> n = {};
  std::istringstream numbers(rest);
  for (int& number : n) numbers >> number;
  const Point from = {n[0], n[1]};
  const Point to = {n[2], n[3]};
  const std::map<std::string, Input> touches = {
      {"tap", input::Tap{.at = from}},
      {"double_tap", input::Tap{.at = from, .count = 2}},
      {"long_press", input::Tap{.at = from, .hold = n[2] * 1ms}},
      {"fling", input::Swipe{from, to, n[4] * 1ms, /*fling=*/true}},
      {"swipe", input::Swipe{from, to, n[4] * 1ms, /*fling=*/false}},
      {"drag", input::Drag{from, to, n[4] * 1ms}},
      {"pinch", input::Pinch{from, n[2], n[3]}}};
  Json field = Json::object();
  if (touches.contains(kind)) {
    field["fingers"] = AgentFingers(touches.at(kind)).value();
  } else if (kind == "key") {
    field["code"] = n[0];
  } else if (kind == "value") {
    field["value"] = std::stod(rest);
  } else {
    field["text"] = Unescape(rest);
  }
  return field;
}

TEST(AgentFramesTest, TheServiceWritesEachRequest) {
  for (const auto& [name, steps] : ReadCases()) {
    SCOPED_TRACE(name);
    std::string asked;
    for (const auto& [verb, rest] : steps) {
      if (verb == "input") asked = rest;
      if (verb != ">") continue;
      const std::string frame = FrameOf(rest);
      Json request =
          Json::parse(frame.substr(4), nullptr, /*allow_exceptions=*/false);
      if (!asked.empty()) request.update(FieldFor(std::exchange(asked, "")));
      // The service cannot write what is no JSON.
      if (request.is_discarded()) continue;
      EXPECT_EQ(EncodeAgentRequest(request), frame);
    }
  }
}

void ExpectReplyToMean(const std::string& meaning, const std::string& frame) {
  auto ends = sim::SocketPair();
  ASSERT_TRUE(sim::WriteAll(ends.second.get(), frame));
  adb::Socket socket = Adopt(std::move(ends.first));
  const AgentReply reply = ReadAgentReply(socket, Patience()).value();
  EXPECT_TRUE(socket.IsQuiet());
  const std::string success =
      reply.tree == 0 ? "ok" : "tree=" + std::to_string(reply.tree);
  EXPECT_EQ(reply.error.empty() ? success : reply.error, meaning);
  const auto [head, body] = Cut(frame.substr(4), '\n');
  EXPECT_EQ(reply.message, Json::parse(head).value("message", ""));
  EXPECT_EQ(reply.body, body);
}

void ExpectLineToMean(const std::string& meaning, const std::string& line) {
  AgentOutput output;
  EXPECT_EQ(output.Add(line), meaning == "notice");
  EXPECT_EQ(output.ready(), meaning == "ready");
  if (meaning == "failure") {
    EXPECT_EQ("failed: " + output.words() + "\n", line);
  } else {
    EXPECT_EQ(output.words(), "");
  }
}

TEST(AgentFramesTest, TheServiceReadsEachReplyAndLine) {
  for (const auto& [name, steps] : ReadCases()) {
    SCOPED_TRACE(name);
    for (const auto& [verb, rest] : steps) {
      const auto [meaning, text] = Cut(rest);
      if (verb == "<") ExpectReplyToMean(meaning, FrameOf(text));
      if (verb == "out") ExpectLineToMean(meaning, Unescape(text));
    }
  }
}

// The simulator's agent, on a phone that is plugged into nothing.
class SimulatedAgent {
 public:
  SimulatedAgent() {
    phone_.With([this](sim::PhoneState& state) {
      state.android.custom_screen = [this, app = &state.android.app] {
        return Build(*app);
      };
    });
    stdout_ = Start("first");
    phone_.WaitUntil(
        [](sim::PhoneState& state) { return !state.agent.socket.empty(); },
        Patience());
    socket_ = Serve(sim::FindAbstractSocket(phone_, "first"));
  }

  void Play(const std::string& verb, const std::string& rest) {
    if (verb == "screen") {
      phone_.With([&](sim::PhoneState& state) { Show(rest, state.android); });
    } else if (verb == "fault") {
      phone_.Control({"fault", rest});
    } else if (verb == "start") {
      // The first would exit at the end of its input.
      first_stdout_ = std::exchange(stdout_, Start("second"));
    } else if (verb == "out") {
      EXPECT_EQ(NextLine(), Unescape(Cut(rest).second));
    } else if (verb == ">") {
      EXPECT_TRUE(socket_->Write(FrameOf(rest), Patience()).ok());
    } else if (verb == "<") {
      const std::string length = Reversed(socket_->Read(4, Patience()).value());
      const std::string reply =
          socket_->Read(sim::FromLittleEndian(length), Patience()).value();
      EXPECT_PRED2(FitsPattern, reply, Cut(Cut(rest).second).second);
    } else if (verb == "closed") {
      EXPECT_EQ(socket_->ReadToEnd(1024, Patience()).value(), "");
    } else {
      EXPECT_EQ(verb, "input");
    }
  }

 private:
  static sim::ShellHome HomeIn(const std::filesystem::path& root) {
    std::filesystem::create_directory(root / "data");
    std::ofstream dex(root / "agent.dex");
    dex << "dex\n";
    return {.root = root};
  }

  adb::Socket Serve(std::function<void(int)> serve) {
    auto ends = sim::SocketPair();
    threads_.Start(std::move(ends.second), std::move(serve));
    return Adopt(std::move(ends.first));
  }

  adb::Socket Start(const std::string& name) {
    return Serve([this, name](int socket) {
      sim::RunAppProcess(
          {phone_, socket, {"/", "uiwire.agent.Main", name}, "/agent.dex"});
    });
  }

  // A simulated tool sends orders, and 'O' is the one to print.
  std::string NextLine() {
    while (true) {
      const std::string head = stdout_->Read(5, Patience()).value();
      std::string payload =
          stdout_->Read(sim::FromLittleEndian(head.substr(1)), Patience())
              .value();
      if (head[0] == 'O') return payload;
    }
  }

  void Show(const std::string& screen, sim::Android& android) {
    shows_widgets_ = screen == "widgets";
    if (screen == "1001-levels") {
      std::string xml;
      for (int i = 0; i < 1001; ++i) xml.insert(0, "<node>").append("</node>");
      android.documents = {"<hierarchy>" + xml + "</hierarchy>"};
    } else if (!shows_widgets_) {
      EXPECT_TRUE(android.app.Show(screen));
    }
  }

  sim::Window Build(sim::DemoApp& app) {
    sim::Window window = shows_widgets_ ? Widgets(app.focus) : app.Build();
    // Android has two more layouts around an app's, and they number its nodes.
    for (int i = 0; i < 2; ++i)
      window.root =
          sim::View{.bounds = sim::kDisplay, .children = {window.root}};
    return window;
  }

  // The start of the framework phone's screen of that name.
  sim::Window Widgets(const std::string& focus) {
    const sim::View field = {.type = "android.widget.EditText",
                             .id = "message",
                             .bounds = {48, 560, 1032, 800},
                             .hint = "Message",
                             .focused = focus == "message",
                             .field = &message_};
    const sim::View slider = {
        .type = "android.widget.SeekBar",
        .id = "volume",
        .bounds = {48, 840, 1032, 940},
        .text = std::to_string(volume_),
        .on_value = [this](const std::string& to) { volume_ = std::stoi(to); }};
    const sim::View other = sim::Label("", "", {48, 150, 1032, 270});
    return sim::FullScreen(sim::DemoApp::kPackage,
                           {other, other, other, field, slider});
  }

  // These three are under the phone's lock.
  bool shows_widgets_ = false;
  std::string message_;
  int volume_ = 30;

  sim::ScratchFolder folder_;
  sim::Phone phone_{sim::PhoneOptions{.runs_agent = true},
                    HomeIn(folder_.path()), adb::Endpoint{.port = 0}};
  sim::SocketThreads threads_;
  std::optional<adb::Socket> first_stdout_;
  std::optional<adb::Socket> stdout_;
  std::optional<adb::Socket> socket_;
};

TEST(AgentFramesTest, TheSimulatorAnswersAsTheAgentDoes) {
  for (const auto& [name, steps] : ReadCases()) {
    SCOPED_TRACE(name);
    SimulatedAgent agent;
    for (const auto& [verb, rest] : steps) {
      if (verb == "unsimulated") break;
      agent.Play(verb, rest);
    }
  }
}

}  // namespace
}  // namespace uiwire::service::test::agent_frames
