#include "service/drivers/android/apps/install_errors.h"
#include "service/drivers/android/dumpsys.h"
#include "service/drivers/android/hardware_id.h"
#include "service/drivers/android/shell_input.h"
#include "service/drivers/android/uiautomator/dump_output.h"
#include "service/drivers/android/unsure_text.h"
#include "service/drivers/keys.h"
#include "tests/support/fake_driver.h"
#include "tests/support/screens.h"

namespace uiwire::service::test {
namespace {

constexpr char kSuccessLine[] =
    "UI hierchary dumped to: /data/local/tmp/uiwire-1.xml\n";
constexpr char kNoSuchFile[] =
    "cat: /data/local/tmp/uiwire-1.xml: No such file or directory\n";

Reading Interpret(const adb::CommandResult& result) {
  ScreenCache cache;
  return InterpretDump(result, cache);
}

TEST(DumpOutputTest, TheWordsDecideOnEitherStream) {
  struct Case {
    std::string words;
    int exit_code;
    v1::Reason reason;
    bool passing;
  };
  const Case cases[] = {
      {std::string("ERROR: could not get idle state.\n") + kNoSuchFile, 0,
       v1::REASON_UI_HIERARCHY_UNAVAILABLE, true},
      {std::string("Killed\n") + kNoSuchFile, 137,
       v1::REASON_UIAUTOMATOR_FAILED, true},
      {"sh: uiautomator: not found\n", 127, v1::REASON_UIAUTOMATOR_FAILED,
       false},
      {"java.lang.SecurityException: no\n", 1, v1::REASON_PERMISSION_DENIED,
       false},
      {std::string(kSuccessLine) + kNoSuchFile, 0,
       v1::REASON_REMOTE_FILE_NOT_FOUND, false},
      {"cat: /data/local/tmp/uiwire-1.xml: Permission denied\n", 0,
       v1::REASON_PERMISSION_DENIED, false},
      {"cat: /data/local/tmp/uiwire-1.xml: I/O error\n", 0,
       v1::REASON_BACKEND_ERROR, false}};
  for (const Case& c : cases) {
    for (const adb::CommandResult& result :
         {adb::CommandResult{c.words, "", c.exit_code},
          {"", c.words, c.exit_code}}) {
      const Reading reading = Interpret(result);
      EXPECT_THAT(reading.screen, FailsWith(c.reason, "")) << c.words;
      EXPECT_EQ(IsRetryable(reading.screen.status()), c.passing) << c.words;
    }
  }
}

TEST(DumpOutputTest, ScreenTextIsNeverReadAsAnError) {
  const std::string xml =
      Xml("<node text='ERROR: null root node. Killed. Permission denied'/>");
  EXPECT_EQ(Must(Interpret({kSuccessLine + xml}).screen)->xml(), xml);

  const Reading half =
      Interpret({kSuccessLine + xml.substr(0, xml.size() - 20)});
  EXPECT_TRUE(half.cut_off);
  EXPECT_THAT(half.output, Not(HasSubstr("Killed")));
}

TEST(DumpOutputTest, AnUnchangedDocumentIsNotParsedAgain) {
  ScreenCache cache;
  const ScreenPtr first = Must(InterpretDump({"one" + Xml("")}, cache).screen);
  EXPECT_EQ(Must(InterpretDump({"two" + Xml("")}, cache).screen), first);
  EXPECT_NE(Must(InterpretDump({Xml("<node/>")}, cache).screen), first);
}

TEST(ShellInputTest, ExitCodeZeroCanStillBeAFailure) {
  EXPECT_THAT(
      InterpretInputResult({"", "Error: Unknown command: draganddrop\n"}),
      FailsWith(v1::REASON_UNSUPPORTED, "draganddrop"));
  EXPECT_THAT(
      InterpretInputResult({"Starting: Intent { dat=x:Error }\nComplete\n"}),
      IsOk());
  const absl::Status typed =
      InterpretInputResult({"", "Error: secret", 1}, /*may_quote=*/false);
  EXPECT_THAT(std::string(typed.message()),
              AllOf(HasSubstr("exit 1"), Not(HasSubstr("secret"))));
}

TEST(DumpsysTest, ListsOnlyTheAppWindowsThatShow) {
  const auto block = [](const std::string& id, const std::string& type,
                        const std::string& more) {
    return "  Window #1 Window{" + id +
           " u0 x}:\n    mOwnerUid=1 package=a.b appop=NONE\n    mAttrs={(0,0) "
           "ty=" +
           type + " fmt=-3}\n    " + more + "\n";
  };
  const std::string dump =
      block("a", "STATUS_BAR", "mFrame=[0,0][99,9]") +
      block("b", "APPLICATION_PANEL", "frame=[1,2][30,40]") +
      block("c", "1", "mFrame=[0,0][99,99]") +
      block("d", "1", "mViewVisibility=0x8 mFrame=[0,0][99,99]") +
      block("e", "1", "mDisplayId=2 mFrame=[0,0][99,99]") +
      "  mCurrentFocus=Window{c u0 x}\n";
  const std::vector<Window> windows =
      FindAppWindows(dump).value_or(std::vector<Window>());
  ASSERT_THAT(windows, SizeIs(2));
  EXPECT_EQ(windows[0].bounds, (Rect{1, 2, 30, 40}));
  EXPECT_GT(windows[0].layer, windows[1].layer);
  EXPECT_TRUE(windows[1].active);
  EXPECT_FALSE(FindAppWindows(
      dump + "*** SERVICE 'window' DUMP TIMEOUT (10000ms) EXPIRED ***"));
  EXPECT_FALSE(FindAppWindows("Can't find service: window"));
}

TEST(DumpsysTest, AnOrientationIsAShapeAndNotARotation) {
  EXPECT_EQ(FindTurnsFor("Physical size: 1080x2400", v1::ORIENTATION_LANDSCAPE),
            1);
  EXPECT_EQ(FindTurnsFor("Physical size: 2560x1600", v1::ORIENTATION_LANDSCAPE),
            0);
  EXPECT_EQ(FindTurnsFor(" init=2560x1600 320dpi", v1::ORIENTATION_PORTRAIT),
            3);
  EXPECT_EQ(FindTurnsFor(" init=2560x1600\n mPortraitRotation=ROTATION_90",
                         v1::ORIENTATION_PORTRAIT),
            1);
}

TEST(InstallErrorsTest, ACodeWithNoNameIsStillARefusal) {
  const absl::Status refusal = InstallRefused(
      "a.b", "Failure [-124: Failed parse during installPackageLI]");
  EXPECT_THAT(refusal, FailsWith(v1::REASON_INSTALL_FAILED, "Failed parse"));
  EXPECT_EQ(DetailOf(refusal).details().at("code"), "-124");
}

TEST(UnsureTextTest, APlaceholderIsNeverWrittenBackAsText) {
  const auto add = [](const std::string& left_when_emptied,
                      const absl::Status& capture) {
    FakeDriver phone;
    phone.With([&](ScreenState& s) {
      s.xml = Xml(N("EditText", {0, 0, 9, 9},
                    "focused='true' text='" + left_when_emptied + "'"));
      s.capture_failure = capture;
    });
    const absl::Status added = AddToUnsureText(
        phone, {.text = "!", .existing = "Name"}, absl::OkStatus);
    return BareName(ReasonOf(added)) + " " + phone.With([](ScreenState& s) {
      return std::get<input::Text>(s.inputs.back()).text;
    });
  };
  EXPECT_THAT(add("Name", {}), testing::EndsWith(" !"));
  EXPECT_THAT(add("", {}), testing::EndsWith(" Name!"));
  EXPECT_EQ(add("Name", Error(v1::REASON_UI_HIERARCHY_UNAVAILABLE, "no")),
            "NOT_CONFIRMED ");
}

TEST(KeysTest, KnowsNamesAndNumbersAndNothingElse) {
  const std::pair<const char*, int> keys[] = {
      {"back", 4},      {"KEYCODE_ENTER", 66}, {"Volume-Up", 24},
      {"recents", 187}, {"keycode_0", 7},      {"a", 29},
      {"menu", 82},     {"move_end", 123},     {"escape", 111},
      {"279", 279}};
  for (const auto& [name, code] : keys)
    EXPECT_EQ(std::get<input::Key>(*ParseKey(name)).code, code);
  for (const char* bad : {"", "0", "bakc", "4; reboot", "99999"})
    EXPECT_FALSE(ParseKey(bad)) << bad;
}

TEST(HardwareIdTest, OnlyASerialNumberOfItsOwnNamesAPhone) {
  EXPECT_EQ(
      ParseHardwareId(
          "10.0.0.5:5555",
          "ro.serialno=R58M12ABCDE\r\nro.hardware=qcom\r\nro.boot.qemu=\r\n"),
      "R58M12ABCDE");
  EXPECT_EQ(ParseHardwareId("emulator-5554", "ro.serialno=R58M12ABCDE\n"), "");
  for (const char* output :
       {"ro.serialno=\n", "ro.serialno=unknown\n",
        "ro.serialno=0123456789ABCDEF\n", "ro.serialno=EMULATOR35X1X4X0\n",
        "ro.serialno=R58M12ABCDE\nro.kernel.qemu=1\n",
        "ro.serialno=R58M12ABCDE\nro.hardware=vbox86\n",
        "sh: getprop: not found"}) {
    EXPECT_EQ(ParseHardwareId("x", output), "") << output;
  }
}

}  // namespace
}  // namespace uiwire::service::test
