package uiwire;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static uiwire.PrivateService.APP;
import static uiwire.PrivateService.await;
import static uiwire.Uiwire.expect;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;
import uiwire.v1.AcquireLeaseRequest;
import uiwire.v1.DeviceServiceGrpc;
import uiwire.v1.Direction;
import uiwire.v1.Reason;
import uiwire.v1.ReleaseLeaseRequest;

@EnabledIfEnvironmentVariable(
    named = "UIWIRE_BIN",
    matches = ".+",
    disabledReason = "needs the service and the simulator: run ./dev clients java")
@Timeout(60)
class PhoneTest {
  private static PrivateService service;

  @BeforeAll
  static void start(@TempDir Path folder) throws Exception {
    service = new PrivateService(folder, 1);
  }

  @AfterAll
  static void stop() throws InterruptedException {
    service.stop();
  }

  private PhoneLease lease;
  private Phone phone;

  @BeforeEach
  void openTheApp() {
    lease = PhoneLease.acquire(service.channel, AcquireLeaseRequest.getDefaultInstance());
    phone = lease.phone();
    phone.clearApp(APP);
    phone.openApp(APP);
  }

  @AfterEach
  void release() {
    lease.close();
  }

  @Test
  void fieldsAndCheckboxes() {
    Locator email = phone.locator("label=Email");
    expect(phone.locator("text=Sign in")).toBeDisabled();
    email.fill("ada");
    email.type("@example.com");
    expect(email).toHaveValue("ada@example.com");
    expect(email).toBeFocused();
    email.clear();
    expect(email).toHaveValue("");
    phone.hideKeyboard();
    Locator remember = phone.locator("testid=content").locator("text=Remember me");
    remember.check();
    assertTrue(remember.element().getChecked());
    remember.uncheck();
    expect(remember).not().toBeChecked();
    expect(remember).toBeEnabled();
  }

  @Test
  void gestures() {
    phone.openUrl("demo://playground");
    Locator status = phone.locator("testid=status");
    Locator pad = phone.locator("testid=pad");
    expect(phone.locator("text=Twin")).toHaveCount(2);
    pad.longPress();
    expect(status).toContainText("long");
    pad.doubleTap();
    expect(status).toContainText("double");
    pad.swipe(Direction.DIRECTION_LEFT);
    expect(status).toContainText("swipe");
    phone.locator("testid=card").dragTo(phone.locator("testid=bin"));
    expect(status).toHaveText("Card is in the Bin");
    expect(status).not().toHaveText("Card");
    phone.withTimeout(Duration.ofSeconds(5)).press("back");
    expect(pad).toBeHidden();
  }

  @Test
  void aLinkGoesToTheAppThatIsNamed() {
    phone.openUrl("demo://home", APP);
    expect(phone.locator("text=Welcome")).toBeVisible();
    var failure =
        assertThrows(PhoneError.class, () -> phone.openUrl("demo://home", "com.example.absent"));
    assertEquals(Reason.REASON_APP_NOT_FOUND, failure.detail().getReason());
  }

  @Test
  void aFailureHasTheMessageTheRemedyAndTheTask() {
    Locator absent =
        phone
            .withLabel("case", "absent")
            .locator("text=Welcome")
            .withTimeout(Duration.ofMillis(300));
    var failure = assertThrows(PhoneError.class, expect(absent)::toBeVisible);
    List<String> lines = failure.getMessage().lines().toList();
    assertTrue(lines.get(0).startsWith("TIMEOUT: waited 0.3s"), failure.getMessage());
    assertTrue(lines.contains(failure.detail().getRemedy()), failure.getMessage());
    assertEquals(
        "Task: " + service.tasks("case", "absent").get(0).getTaskId(), lines.get(lines.size() - 1));
    assertNull(failure.getCause());
    assertEquals(
        Reason.REASON_ELEMENT_NOT_FOUND,
        assertThrows(PhoneError.class, absent::tap).detail().getReason());
  }

  @Test
  void installsSplitsAndReportsARefusal(@TempDir Path folder) throws Exception {
    Path base =
        service.apk("base.apk", "--package=com.example.big", "--megabytes=3", "--needs_splits");
    Path split = service.apk("split.apk", "--package=com.example.big", "--split=extra");
    assertEquals("com.example.big", phone.install(base, split).getPackage());
    Path text = Files.writeString(folder.resolve("text.apk"), "not an APK");
    assertEquals(
        Reason.REASON_INVALID_ARGUMENT,
        assertThrows(PhoneError.class, () -> phone.install(text)).detail().getReason());
    Phone unleased = new Phone(service.channel, "", "");
    assertEquals(
        Reason.REASON_DEVICE_LEASED,
        assertThrows(PhoneError.class, () -> unleased.install(base, split)).detail().getReason());
  }

  @Test
  void aLeaseIsRenewedAndSaysWhenItIsLost() throws Exception {
    lease.close();
    var request = AcquireLeaseRequest.newBuilder().setTtl(Durations.toProto(Duration.ofSeconds(3)));
    lease = PhoneLease.acquire(service.channel, request.build());
    var firstExpiry = service.devices().get(0).getHolder().getExpiresAt();
    await(
        () ->
            service.devices().get(0).getHolder().getExpiresAt().getSeconds()
                > firstExpiry.getSeconds());
    assertFalse(lease.isLost());
    DeviceServiceGrpc.newBlockingStub(service.channel)
        .releaseLease(ReleaseLeaseRequest.newBuilder().setLeaseId(lease.phone().leaseId()).build());
    await(lease::isLost);
    assertEquals(
        Reason.REASON_LEASE_EXPIRED,
        assertThrows(PhoneError.class, () -> lease.phone().press("back")).detail().getReason());
  }
}
