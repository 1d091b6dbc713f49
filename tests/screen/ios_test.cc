#include "service/screen/document.h"
#include "service/screen/redact.h"
#include "service/screen/role.h"
#include "tests/support/matchers.h"

namespace uiwire::service::test {
namespace {

std::string IosNode(const std::string& type, const std::string& attributes,
                    const std::string& children = "") {
  return absl::StrCat("<XCUIElementType", type, " ", attributes,
                      " x='10' y='20' width='30' height='40'>", children,
                      "</XCUIElementType", type, ">");
}

std::string IosApp(const std::string& children) {
  return IosNode("Application", "bundleId='a.b'", children);
}

TEST(IosDialectTest, FieldsAndStatesAreMappedAndPointsBecomePixels) {
  const ScreenPtr parsed = Must(Screen::ParseWith(
      IosApp(IosNode("TextField",
                     "name='id' value='Email' placeholderValue='Email'") +
             IosNode("SecureTextField", "value='•••'") +
             IosNode("Switch", "label='Dark' value='1' enabled='false'") +
             IosNode("Other", "label='Red' value='radio button, unchecked'") +
             IosNode("Button", "label='Go' traits='Button, Selected'") +
             IosNode("StaticText", "label='Hi'")),
      {3, 1}));
  const Screen& screen = *parsed;
  std::vector<absl::string_view> roles, texts;
  for (NodeId id = 1; id < screen.size(); ++id) {
    roles.push_back(RoleName(RolesOf(screen, id).Primary()));
    texts.push_back(screen[id].text);
  }
  EXPECT_THAT(roles, ElementsAre("input", "password", "switch", "radio",
                                 "button", "text"));
  EXPECT_THAT(texts, ElementsAre("", "", "Dark", "Red", "Go", "Hi"));
  EXPECT_EQ(screen[1].bounds, (Rect{30, 60, 120, 180}));
  EXPECT_EQ(screen[1].hint, "Email");
  EXPECT_EQ(screen[6].package, "a.b");
  EXPECT_TRUE(screen[1].focused && screen[3].checked && !screen[3].enabled &&
              screen[4].checkable && !screen[4].checked && screen[5].selected);
  EXPECT_THAT(screen.xml(), Not(HasSubstr("•")));
}

TEST(IosDialectTest, VisibilityIsEachNodesOwn) {
  const ScreenPtr screen = Must(
      ParseSavedDump("<AppiumAUT>" +
                     IosApp(IosNode("Table", "visible='false'",
                                    IosNode("Cell", "visible='false'") +
                                        IosNode("Cell", "visible='true'")) +
                            "<XCUIElementTypeButton visible='true' x='0' "
                            "y='900' width='9' height='9'/>") +
                     "</AppiumAUT>"));
  std::vector<bool> visible;
  for (const Node& node : screen->nodes()) visible.push_back(node.visible);
  EXPECT_THAT(visible, ElementsAre(true, false, false, true, false));
  EXPECT_EQ((*screen)[1].end, 4);
}

TEST(IosDialectTest, AKeptScreenHasNoTypedText) {
  const std::string xml =
      IosApp(IosNode("TextField", "value='ada'") +
             IosNode("StaticText", "value='hi' name='hi' label='hi'"));
  EXPECT_THAT(
      RedactXml(xml,
                [](std::string& words) { words = words == "hi" ? "" : words; }),
      AllOf(Not(HasSubstr("ada")), Not(HasSubstr("\"hi"))));
}

}  // namespace

}  // namespace uiwire::service::test
