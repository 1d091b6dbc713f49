package uiwire;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.protobuf.ByteString;
import com.google.protobuf.Duration;
import io.grpc.Context;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import uiwire.v1.BatchRequest;
import uiwire.v1.DeviceServiceGrpc;
import uiwire.v1.DumpRequest;
import uiwire.v1.DumpResponse;
import uiwire.v1.ErrorDetail;
import uiwire.v1.Expectation;
import uiwire.v1.FindRequest;
import uiwire.v1.FindResponse;
import uiwire.v1.GetServiceInfoRequest;
import uiwire.v1.Reason;
import uiwire.v1.Selector;
import uiwire.v1.Step;
import uiwire.v1.UiServiceGrpc;
import uiwire.v1.UiServiceGrpc.UiServiceBlockingStub;
import uiwire.v1.WaitForRequest;

/** Runs against the real service, which allows one open call. */
@EnabledIfEnvironmentVariable(
    named = "SIM_ADB_PORT",
    matches = ".+",
    disabledReason = "needs the service and the simulator: run ./dev clients java")
@Timeout(60)
class UiwireTest {
  private static final String ADB_PORT = System.getenv("SIM_ADB_PORT");
  private static final FindRequest FIND_BUTTON =
      FindRequest.newBuilder().setSelector(Selector.newBuilder().setText("Sign in")).build();

  private final List<ManagedChannel> channels = new ArrayList<>();
  private final UiServiceBlockingStub ui =
      UiServiceGrpc.newBlockingStub(connect(Uiwire.defaultAddress()));

  @AfterEach
  void disconnect() {
    channels.forEach(ManagedChannel::shutdownNow);
  }

  @Test
  void aTimeoutCarriesItsDetail() {
    var failure = assertFails(Status.Code.DEADLINE_EXCEEDED, () -> Uiwire.waitFor(ui, neverMet(1)));
    ErrorDetail detail = Uiwire.errorDetail(new ExecutionException(failure)).orElseThrow();
    assertEquals(Reason.REASON_TIMEOUT, detail.getReason());
    assertTrue(detail.getRetryable());
    assertTrue(
        detail.getDetailsOrThrow("observed").contains("Button \"Sign in\""), detail::toString);
  }

  // Java drops a call whose trailers pass 8 KiB, and the detail with it.
  @Test
  void aLongBatchsDetailFitsTheTrailers() {
    var longText = Selector.newBuilder().setText("x ".repeat(2000));
    var absent = Expectation.newBuilder().setSelector(longText).setNegate(true);
    var batch = BatchRequest.newBuilder();
    for (int i = 0; i < 99; i++) {
      batch.addSteps(Step.newBuilder().setWaitFor(WaitForRequest.newBuilder().addUntil(absent)));
    }
    batch.addSteps(Step.newBuilder().setWaitFor(neverMet(1)));
    var failure = assertFails(Status.Code.DEADLINE_EXCEEDED, () -> ui.batch(batch.build()));
    ErrorDetail detail = Uiwire.errorDetail(failure).orElseThrow();
    assertEquals(100, detail.getStep());
    assertEquals(99, detail.getCompletedCount());
  }

  @Test
  void otherFailuresHaveNoDetail(@TempDir Path folder) {
    var absent = UiServiceGrpc.newBlockingStub(connect("unix:" + folder.resolve("absent")));
    var failure = assertFails(Status.Code.UNAVAILABLE, () -> absent.find(FIND_BUTTON));
    assertEquals(Optional.empty(), Uiwire.errorDetail(failure));
    assertEquals(Optional.empty(), Uiwire.errorDetail(new IllegalStateException()));
  }

  @Test
  void cancellingTheContextEndsTheWaitInTheService() {
    try (Context.CancellableContext waiting = Context.current().withCancellation()) {
      assertFails(
          Status.Code.CANCELLED, () -> waiting.run(() -> waitAndStop(() -> waiting.cancel(null))));
    }
    awaitNoOpenCall();
  }

  @Test
  void interruptingEndsTheWaitInTheService() {
    assertFails(Status.Code.CANCELLED, () -> waitAndStop(Thread.currentThread()::interrupt));
    assertTrue(Thread.interrupted());
    awaitNoOpenCall();
  }

  @Test
  void aThrowingCallbackEndsTheWaitInTheService() {
    Runnable stop =
        () -> {
          throw new IllegalStateException("enough");
        };
    assertThrows(IllegalStateException.class, () -> waitAndStop(stop));
    awaitNoOpenCall();
  }

  @Test
  void aMalformedReplyIsAnError() throws Exception {
    cutOffOneCall();
    FindResponse found = ui.find(FIND_BUTTON);
    assertFails(Status.Code.DATA_LOSS, () -> Uiwire.requireWhole(found));
    assertEquals(1, Uiwire.requireWhole(ui.find(FIND_BUTTON)).getMatchCount());

    cutOffOneCall();
    DumpResponse dump = ui.dump(DumpRequest.getDefaultInstance());
    assertFails(Status.Code.DATA_LOSS, () -> Uiwire.requireWhole(dump));
    assertTrue(Uiwire.requireWhole(ui.dump(DumpRequest.getDefaultInstance())).getNodeCount() > 0);
  }

  @Test
  void aReplyMayPassGrpcsDefaultLimit() {
    String node = "<node text='" + "x".repeat(10_000) + "'/>";
    var request =
        FindRequest.newBuilder()
            .setSavedDump(
                ByteString.copyFromUtf8("<hierarchy>" + node.repeat(500) + "</hierarchy>"))
            .setSelector(Selector.newBuilder().setTextContains("x"))
            .setLimit(500)
            .setMaxReplyBytes(8 << 20);
    assertTrue(ui.find(request.build()).getSerializedSize() > 4 << 20);
  }

  @Test
  void connectsToAUnixSocket(@TempDir Path folder) throws Exception {
    Path socket = folder.resolve("socket");
    var command =
        new ProcessBuilder(
            "uiwired", "--listen=unix:" + socket, "--adb_server=127.0.0.1:" + ADB_PORT);
    command.environment().put("XDG_STATE_HOME", folder.toString());
    Process service = command.redirectErrorStream(true).start();
    try {
      assertTrue(service.inputReader().lines().anyMatch(line -> line.contains("listening on")));
      for (Path path : List.of(socket, Path.of("").toAbsolutePath().relativize(socket))) {
        var devices = DeviceServiceGrpc.newBlockingStub(connect("unix:" + path));
        assertFalse(
            devices
                .getServiceInfo(GetServiceInfoRequest.getDefaultInstance())
                .getVersion()
                .isEmpty());
      }
    } finally {
      service.destroy();
      service.waitFor();
    }
  }

  private ManagedChannel connect(String address) {
    ManagedChannel channel = Uiwire.connect(address);
    channels.add(channel);
    return channel;
  }

  /** Starts a long wait. At its first progress, proves that it is open and runs {@code stop}. */
  private void waitAndStop(Runnable stop) {
    var stopped = new AtomicBoolean();
    Uiwire.waitFor(
        ui,
        neverMet(120),
        progress -> {
          if (!stopped.getAndSet(true)) {
            var refusal = assertFails(Status.Code.RESOURCE_EXHAUSTED, () -> ui.find(FIND_BUTTON));
            assertEquals(
                Reason.REASON_OVERLOADED, Uiwire.errorDetail(refusal).orElseThrow().getReason());
            stop.run();
          }
        });
  }

  /** Asks until it is let in, since nothing acknowledges a cancel. */
  private void awaitNoOpenCall() {
    UiServiceBlockingStub bounded = ui.withDeadlineAfter(20, TimeUnit.SECONDS);
    while (true) {
      try {
        bounded.find(FIND_BUTTON);
        return;
      } catch (StatusRuntimeException failure) {
        assertEquals(
            Optional.of(Reason.REASON_OVERLOADED),
            Uiwire.errorDetail(failure).map(ErrorDetail::getReason),
            "the service never took another call: " + failure);
      }
    }
  }

  /** The service tries three times, so three faults spoil exactly one call. */
  private void cutOffOneCall() throws Exception {
    Process adb =
        new ProcessBuilder("adb", "-P", ADB_PORT, "shell", "simctl fault cut-off 3")
            .redirectErrorStream(true)
            .start();
    adb.getOutputStream().close();
    String output = new String(adb.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertEquals(0, adb.waitFor(), output);
  }

  private static WaitForRequest neverMet(int seconds) {
    return WaitForRequest.newBuilder()
        .addUntil(Expectation.newBuilder().setSelector(Selector.newBuilder().setText("Sign In")))
        .setTimeout(Duration.newBuilder().setSeconds(seconds))
        .build();
  }

  private static StatusRuntimeException assertFails(Status.Code code, Executable call) {
    StatusRuntimeException failure = assertThrows(StatusRuntimeException.class, call);
    assertEquals(code, failure.getStatus().getCode(), failure::toString);
    return failure;
  }
}
