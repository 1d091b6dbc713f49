package uiwire;

import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.net.URI;
import uiwire.v1.DeviceServiceGrpc;
import uiwire.v1.DeviceServiceGrpc.DeviceServiceBlockingStub;
import uiwire.v1.ListDevicesRequest;
import uiwire.v1.WatchDevicesRequest;

/** The probe that tests/clients/connections.py drives. */
final class Probe {
  private Probe() {}

  public static void main(String[] arguments) throws InterruptedException {
    adoptProxy(System.getenv("https_proxy"));
    ManagedChannel channel;
    try {
      channel = Uiwire.connect();
    } catch (IllegalArgumentException refusal) {
      System.out.println("refused " + refusal.getMessage());
      return;
    }
    var devices = DeviceServiceGrpc.newBlockingStub(channel);
    Runnable list = () -> devices.listDevices(ListDevicesRequest.getDefaultInstance());
    while (arguments[0].equals("poll")) {
      System.out.println(outcome(list));
      Thread.sleep(100);
    }
    System.out.println(outcome(arguments[0].equals("watch") ? () -> watch(devices) : list));
    channel.shutdownNow();
  }

  private static void adoptProxy(String url) {
    if (url != null) {
      URI proxy = URI.create(url);
      System.setProperty("https.proxyHost", proxy.getHost());
      System.setProperty("https.proxyPort", String.valueOf(proxy.getPort()));
      // The JVM's default exempts loopback, which would hide a client that does not.
      System.setProperty("http.nonProxyHosts", "");
    }
  }

  private static void watch(DeviceServiceBlockingStub devices) {
    var events = devices.watchDevices(WatchDevicesRequest.getDefaultInstance());
    events.next();
    System.out.println("open");
    events.forEachRemaining(event -> {});
  }

  private static Status.Code outcome(Runnable call) {
    try {
      call.run();
      return Status.Code.OK;
    } catch (StatusRuntimeException failure) {
      return failure.getStatus().getCode();
    }
  }
}
