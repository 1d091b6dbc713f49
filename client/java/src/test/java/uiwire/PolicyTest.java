package uiwire;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static uiwire.Uiwire.expect;

import com.google.protobuf.Any;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import uiwire.v1.AcquireLeaseRequest;
import uiwire.v1.AcquireLeaseResponse;
import uiwire.v1.ActResponse;
import uiwire.v1.ErrorDetail;
import uiwire.v1.InstallAppResponse;
import uiwire.v1.Lease;
import uiwire.v1.Reason;
import uiwire.v1.ReleaseLeaseResponse;
import uiwire.v1.RenewLeaseResponse;
import uiwire.v1.ScreenshotResponse;
import uiwire.v1.StatusDetails;
import uiwire.v1.WaitForRequest;
import uiwire.v1.WaitForResponse;
import uiwire.v1.WaitResult;

/** Retries, renewals and warnings, with no service. */
@Timeout(30)
class PolicyTest {
  record Try(int openSeconds, StatusRuntimeException failure) {
    Try after(int seconds) {
      return new Try(seconds, failure);
    }
  }

  static List<Arguments> cases() {
    var policy = ErrorDetail.newBuilder();
    policy.getRetryBuilder().getDelayBuilder().setSeconds(1);
    policy.getRetryBuilder().getLimitBuilder().setSeconds(3);
    Try broken = failure(Status.UNAVAILABLE);
    Try offline = failure(policy.setReason(Reason.REASON_DEVICE_OFFLINE));
    Try unlisted = failure(policy.setReason(Reason.REASON_TIMEOUT).setReplayed(true));
    Try last = failure(ErrorDetail.newBuilder().setReason(Reason.REASON_SHUTTING_DOWN));
    // The last try repeats.
    return List.of(
        arguments("no policy", List.of(last), 0),
        arguments("a policy, for any reason", List.of(unlisted), 3),
        arguments("unavailable", List.of(broken), 60),
        arguments("cancelled", List.of(failure(Status.CANCELLED)), 60),
        arguments("unknown", List.of(failure(Status.UNKNOWN)), 60),
        arguments("another code", List.of(failure(Status.DEADLINE_EXCEEDED)), 0),
        arguments("reasons are timed apart", List.of(unlisted, unlisted, offline), 5),
        arguments("a second restart", List.of(broken, broken.after(100), broken), 160.2),
        arguments("5 s starts anew", List.of(offline, offline.after(5), offline), 9),
        arguments("4 s does not", List.of(offline, offline.after(4)), 5),
        arguments("every try hangs", List.of(broken.after(20)), 161.4));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("cases")
  void whenACallGivesUp(String name, List<Try> tries, double givesUpAt) {
    var nanos = new AtomicLong();
    var left = new ArrayDeque<>(tries);
    Supplier<Void> call =
        () -> {
          assertTrue(nanos.get() < 1e12);
          Try next = left.size() > 1 ? left.remove() : left.element();
          nanos.addAndGet(TimeUnit.SECONDS.toNanos(next.openSeconds()));
          throw next.failure();
        };
    assertThrows(
        PhoneError.class,
        () -> Retry.repeat(call, nanos::get, delay -> nanos.addAndGet(delay.toNanos()) > 0));
    assertEquals(givesUpAt, nanos.get() / 1e9);
  }

  @Test
  void aLeaseIsRenewedByTheTtlThatTheServiceGave() throws Exception {
    var service = new FakeService();
    var anHour = AcquireLeaseRequest.newBuilder().setTtl(Durations.toProto(Duration.ofHours(1)));
    try (var lease = PhoneLease.acquire(service, anHour.build())) {
      assertTrue(service.renewals.await(10, TimeUnit.SECONDS) && !lease.isLost());
    }
  }

  @Test
  void whatIsUnverifiedWarns(@TempDir Path folder) throws Exception {
    var warnings = new ArrayList<String>();
    Phone phone =
        new Phone(new FakeService(), "", "")
            .withWarningListener(warnings::add)
            .withTimeout(Duration.ofSeconds(1));
    phone.press("back");
    expect(phone.locator("text=Row")).toBeHidden();
    phone.install(Files.createFile(folder.resolve("app.apk")));
    assertEquals(Collections.nCopies(3, "Not verified: a (done)"), warnings);
  }

  @Test
  void onlyAnExpectStraightAfterAnActionAcceptsItsCapture() {
    var service = new FakeService();
    var nanos = new AtomicLong();
    Runnable slow = () -> nanos.addAndGet(2_000_000_000);
    Phone phone = new Phone(service, "", "").withWarningListener(warning -> {});
    phone.calls.target.lastAction.nanos = nanos::get;
    Locator row = phone.locator("text=Row");
    Function<Runnable, Long> maxAgeAfter =
        between -> {
          service.onAct = slow;
          row.tap();
          between.run();
          expect(row.withTimeout(Duration.ofSeconds(1))).not().toHaveCount(2);
          return Durations.fromProto(service.wait.getMaxAge()).toMillis();
        };
    assertEquals(2016, maxAgeAfter.apply(() -> nanos.addAndGet(16_000_000)));

    List<Runnable> fresh =
        List.of(
            () -> nanos.addAndGet(17_000_000),
            () -> expect(row).toBeVisible(),
            phone::screenshot,
            () -> CompletableFuture.runAsync(row::tap).join(),
            () -> {
              service.onAct = () -> CompletableFuture.runAsync(row::isVisible).join();
              row.tap();
              nanos.addAndGet(1_000_000);
            },
            () -> {
              service.onAct =
                  () -> {
                    throw Status.INTERNAL.asRuntimeException();
                  };
              assertThrows(PhoneError.class, row::tap);
              nanos.addAndGet(1_000_000);
            });
    assertEquals(Collections.nCopies(fresh.size(), 0L), fresh.stream().map(maxAgeAfter).toList());
    service.onAct = slow;
    for (Runnable ask : List.<Runnable>of(row::isVisible, expect(phone)::toBeIdle)) {
      row.tap();
      ask.run();
      assertFalse(service.wait.hasMaxAge());
    }
  }

  private static Try failure(Status status) {
    return new Try(0, status.asRuntimeException());
  }

  private static Try failure(ErrorDetail.Builder detail) {
    var trailers = new Metadata();
    trailers.put(
        Metadata.Key.of("grpc-status-details-bin", Metadata.BINARY_BYTE_MARSHALLER),
        StatusDetails.newBuilder().addDetails(Any.pack(detail.build())).build().toByteArray());
    return new Try(0, Status.UNAVAILABLE.asRuntimeException(trailers));
  }

  /** Gives leases of 1 s, and verifies nothing. */
  private static final class FakeService extends Channel {
    final CountDownLatch renewals = new CountDownLatch(2);
    volatile Runnable onAct = () -> {};
    volatile WaitForRequest wait;

    private Object reply(String method) {
      return switch (method) {
        case "AcquireLease" ->
            AcquireLeaseResponse.newBuilder()
                .addLeases(Lease.newBuilder().setTtl(Durations.toProto(Duration.ofSeconds(1))))
                .build();
        case "RenewLease" -> {
          renewals.countDown();
          yield RenewLeaseResponse.getDefaultInstance();
        }
        case "Act" -> {
          onAct.run();
          yield ActResponse.newBuilder().setSummary("done").addUnverified("a").build();
        }
        case "Screenshot" -> ScreenshotResponse.getDefaultInstance();
        case "WaitFor" ->
            WaitForResponse.newBuilder()
                .setResult(WaitResult.newBuilder().setSummary("done").addUnverified("a"))
                .build();
        case "InstallApp" ->
            InstallAppResponse.newBuilder().setSummary("done").addUnverified("a").build();
        default -> ReleaseLeaseResponse.getDefaultInstance();
      };
    }

    @Override
    public String authority() {
      return "fake";
    }

    @Override
    public <Q, R> ClientCall<Q, R> newCall(MethodDescriptor<Q, R> method, CallOptions options) {
      return new ClientCall<>() {
        private Listener<R> listener;

        @Override
        public void start(Listener<R> listener, Metadata headers) {
          this.listener = listener;
        }

        @Override
        @SuppressWarnings("unchecked")
        public void halfClose() {
          R reply = (R) reply(method.getBareMethodName());
          Executor executor = Objects.requireNonNullElse(options.getExecutor(), Runnable::run);
          executor.execute(() -> listener.onMessage(reply));
          executor.execute(() -> listener.onClose(Status.OK, new Metadata()));
        }

        @Override
        public void request(int count) {}

        @Override
        public void cancel(String message, Throwable cause) {}

        @Override
        public void sendMessage(Q request) {
          if (request instanceof WaitForRequest sent) {
            wait = sent;
          }
        }
      };
    }
  }
}
