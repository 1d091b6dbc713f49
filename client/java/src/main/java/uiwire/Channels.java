package uiwire;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import java.util.concurrent.CompletableFuture;

/** Opens channels that notice a service going silent, and its coming back. */
final class Channels {
  private static final long FIRST_PAUSE_MS = 200;
  private static final long LONGEST_PAUSE_MS = 500;

  private Channels() {}

  static ManagedChannel open(Address address, Credentials credentials, int keepaliveSeconds) {
    ManagedChannelBuilder<?> builder =
        credentials
            .channelBuilder(address)
            // Each request's max_reply_bytes is the limit.
            .maxInboundMessageSize(Integer.MAX_VALUE)
            .keepAliveTime(keepaliveSeconds, SECONDS)
            .keepAliveTimeout(keepaliveSeconds, SECONDS)
            // gRPC has no other limit on a handshake that the service never answers.
            .keepAliveWithoutCalls(true);
    if (address.isOnThisHost()) {
      builder.proxyDetector(target -> null);
    }
    if (address.target().startsWith("unix:")) {
      // Or TLS would look for the socket's path in the certificate.
      builder.overrideAuthority("localhost");
    }
    ManagedChannel channel = builder.build();
    keepTrying(channel, FIRST_PAUSE_MS);
    return channel;
  }

  static int keepaliveSeconds(String text) {
    if (text == null || text.isEmpty()) {
      return 20;
    }
    int seconds = text.strip().matches("\\d{1,9}") ? Integer.parseInt(text.strip()) : 0;
    if (seconds < 1 || seconds > 3600) {
      throw new IllegalArgumentException(
          "UIWIRE_KEEPALIVE is a whole number of seconds, from 1 to 3600");
    }
    return seconds;
  }

  // gRPC's own pauses grow to two minutes, and have no setting.
  private static void keepTrying(ManagedChannel channel, long pauseMs) {
    ConnectivityState state = channel.getState(false);
    if (state == ConnectivityState.TRANSIENT_FAILURE) {
      CompletableFuture.delayedExecutor(pauseMs, MILLISECONDS, Runnable::run)
          .execute(
              () -> {
                channel.resetConnectBackoff();
                keepTrying(channel, Math.min(2 * pauseMs, LONGEST_PAUSE_MS));
              });
    } else if (state != ConnectivityState.SHUTDOWN) {
      channel.notifyWhenStateChanged(state, () -> keepTrying(channel, FIRST_PAUSE_MS));
    }
  }
}
