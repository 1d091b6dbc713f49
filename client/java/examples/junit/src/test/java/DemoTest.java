import static uiwire.Uiwire.expect;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import uiwire.Phone;
import uiwire.junit.PhoneExtension;

@ExtendWith(PhoneExtension.class)
class DemoTest {
  @Test
  void goodLogin(Phone phone) {
    signIn(phone, "correct horse");
    phone.locator("text=Allow").tap();
    expect(phone.locator("text=Welcome")).toBeVisible();
  }

  @Test
  void badLogin(Phone phone) {
    signIn(phone, "wrong");
    expect(phone.locator("testid=error")).toHaveText("Wrong email or password");
  }

  @Test
  void permissionPrompt(Phone phone) {
    phone.openUrl("demo://permission");
    phone.locator("text=Don't allow").tap();
    expect(phone.locator("text=Welcome")).toBeVisible();
  }

  @Test
  void toggle(Phone phone) {
    phone.locator("text=Remember me").check();
    expect(phone.locator("text=Remember me")).toBeChecked();
  }

  @Test
  void scroll(Phone phone) {
    phone.openUrl("demo://settings");
    phone.locator("text=Developer mode").scrollTo();
    expect(phone.locator("text=Developer mode")).toBeVisible();
  }

  @Test
  void failsOnPurpose(Phone phone) {
    expect(phone.locator("text=Welcome").withTimeout(Duration.ofSeconds(1))).toBeVisible();
  }

  private static void signIn(Phone phone, String password) {
    phone.locator("label=Email").fill("ada@example.com");
    phone.locator("role=password").fill(password);
    phone.locator("text=Sign in").tap();
  }
}
