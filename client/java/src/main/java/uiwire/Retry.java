package uiwire;

import io.grpc.Context;
import io.grpc.Deadline;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.AbstractStub;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import uiwire.v1.ErrorDetail;
import uiwire.v1.Reason;

/** Sends a call again while the service restarts or the phone reconnects. */
final class Retry {
  /** The service ends a read, a wait or an action sooner than this, unless it has frozen. */
  static final Duration CALL_LIMIT = Duration.ofMinutes(3);

  private static final Duration FOR_SERVICE = Duration.ofSeconds(60);
  private static final Duration FOR_PHONE = Duration.ofSeconds(10);
  private static final Duration LONGER_THAN_CONNECTING = Duration.ofSeconds(30);
  private static final Duration PAUSE = Duration.ofMillis(200);

  private Retry() {}

  /** Returns the call's reply or throws {@link PhoneError}. A call that acts must have a key. */
  static <S extends AbstractStub<S>, R> R call(S stub, Function<S, R> call) {
    return call(stub, CALL_LIMIT, call);
  }

  /** As {@link #call(AbstractStub, Function)}, with another limit on each attempt. */
  static <S extends AbstractStub<S>, R> R call(S stub, Duration limit, Function<S, R> call) {
    // By reason, so that a long restart leaves the phone its own time to reconnect.
    Map<Reason, Deadline> giveUp = new EnumMap<>(Reason.class);
    while (true) {
      Deadline connected = after(LONGER_THAN_CONNECTING);
      try {
        return call.apply(stub.withDeadline(after(limit)));
      } catch (StatusRuntimeException failure) {
        if (connected.isExpired()) {
          // The service was up, so this is a new outage.
          giveUp.remove(Reason.REASON_UNSPECIFIED);
          giveUp.remove(Reason.REASON_SHUTTING_DOWN);
        }
        ErrorDetail detail = Uiwire.errorDetail(failure).orElse(ErrorDetail.getDefaultInstance());
        Duration patience = patience(failure.getStatus().getCode(), detail);
        if (patience.isZero()
            || Context.current().isCancelled()
            || giveUp.computeIfAbsent(detail.getReason(), reason -> after(patience)).isExpired()
            || !pause()) {
          throw PhoneError.from(failure);
        }
        // gRPC would otherwise wait longer and longer before it connects again.
        if (stub.getChannel() instanceof ManagedChannel channel) {
          channel.resetConnectBackoff();
        }
      }
    }
  }

  /** Returns false if the thread was interrupted. */
  static boolean pause() {
    try {
      Thread.sleep(PAUSE.toMillis());
      return true;
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  static Deadline after(Duration time) {
    return Deadline.after(time.toMillis(), TimeUnit.MILLISECONDS);
  }

  /** Returns how long to go on trying after this failure, or zero if it is the answer. */
  private static Duration patience(Status.Code code, ErrorDetail detail) {
    // A key's outcome is final once input was sent.
    if (detail.containsDetails("input_sent") || (detail.getReplayed() && !detail.getRetryable())) {
      return Duration.ZERO;
    }
    return switch (detail.getReason()) {
      case REASON_UNSPECIFIED ->
          switch (code) {
            case UNAVAILABLE, CANCELLED, UNKNOWN -> FOR_SERVICE;
            default -> Duration.ZERO;
          };
      case REASON_SHUTTING_DOWN, REASON_NODE_UNAVAILABLE -> FOR_SERVICE;
      case REASON_OVERLOADED,
          REASON_ADB_UNAVAILABLE,
          REASON_DEVICE_OFFLINE,
          REASON_DEVICE_NOT_FOUND ->
          FOR_PHONE;
      default -> Duration.ZERO;
    };
  }
}
