package uiwire;

import com.google.protobuf.ByteString;
import io.grpc.Context;
import io.grpc.StatusException;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.BlockingClientCall;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Iterator;
import uiwire.v1.AcceptReverseRequest;
import uiwire.v1.AcceptReverseResponse;
import uiwire.v1.DeviceServiceGrpc;
import uiwire.v1.ReverseListening;
import uiwire.v1.ReverseRequest;
import uiwire.v1.ReverseResponse;

/**
 * A port of a phone that leads to a port of this machine, until this is closed or the lease ends.
 * It listens again after a restart of the service.
 */
public final class ReversedPort implements AutoCloseable {
  private final Calls calls;
  private final int localPort;
  // Cancelling it ends the listening and every connection.
  private final Context.CancellableContext life = Context.current().fork().withCancellation();
  private volatile int port;

  private ReversedPort(Calls calls, int port, int localPort) {
    this.calls = calls;
    this.port = port;
    this.localPort = localPort;
  }

  static ReversedPort open(Calls calls, int port, int localPort) {
    if (localPort < 1 || localPort > 65535) {
      throw new IllegalArgumentException("the local port is from 1 to 65535");
    }
    var reversed = new ReversedPort(calls, port, localPort);
    Iterator<ReverseResponse> events;
    Context outer = reversed.life.attach();
    try {
      events = reversed.listen();
    } finally {
      reversed.life.detach(outer);
    }
    calls.target.reversedPorts.add(reversed);
    reversed.inBackground(() -> reversed.serve(events));
    return reversed;
  }

  /** Returns the port that the phone listens on. */
  public int port() {
    return port;
  }

  /** Stops listening, and closes its connections. */
  @Override
  public void close() {
    life.cancel(null);
    calls.target.reversedPorts.remove(this);
  }

  private Iterator<ReverseResponse> listen() {
    var request =
        ReverseRequest.newBuilder()
            .setSerial(calls.target.serial)
            .setLeaseId(calls.target.leaseId)
            .setPort(port)
            .build();
    return Retry.open(
        calls.target.devices(),
        devices -> {
          Iterator<ReverseResponse> events = devices.reverse(request);
          ReverseListening listening = events.next().getListening();
          port = listening.getPort();
          calls.warnOf(listening.getUnverifiedList(), "reversed port " + port);
          return events;
        });
  }

  private void serve(Iterator<ReverseResponse> first) {
    try {
      for (var events = first; acceptUntilBroken(events); ) {
        events = listen();
      }
    } catch (PhoneError failure) {
      if (!life.isCancelled()) {
        calls.warn.accept("Port " + port + " is no longer reversed: " + failure.getMessage());
      }
    } finally {
      close();
    }
  }

  /** Returns whether to listen again. */
  private boolean acceptUntilBroken(Iterator<ReverseResponse> events) {
    try {
      while (events.hasNext()) {
        String connection = events.next().getConnectionId();
        inBackground(() -> carry(connection));
      }
      return false;
    } catch (StatusRuntimeException failure) {
      if (!Retry.isPassing(failure)) {
        throw PhoneError.from(failure);
      }
      return !life.isCancelled();
    }
  }

  private void carry(String connection) {
    var call = DeviceServiceGrpc.newBlockingV2Stub(calls.target.channel()).acceptReverse();
    try {
      call.write(
          AcceptReverseRequest.newBuilder()
              .setSerial(calls.target.serial)
              .setLeaseId(calls.target.leaseId)
              .setConnectionId(connection)
              .build());
      // Accepted first, so that the app sees a refusal here as a closed connection.
      if (call.read() == null) {
        return;
      }
      try (Socket socket = connect()) {
        inBackground(() -> sendToPhone(socket, call));
        for (var piece = call.read(); piece != null; piece = call.read()) {
          piece.getData().writeTo(socket.getOutputStream());
        }
      }
    } catch (IOException | InterruptedException | StatusException ended) {
      // Either side's end is the end of both.
    } finally {
      call.cancel("the connection ended", null);
    }
  }

  private static void sendToPhone(
      Socket socket, BlockingClientCall<AcceptReverseRequest, AcceptReverseResponse> call) {
    try {
      var buffer = new byte[1 << 16];
      InputStream input = socket.getInputStream();
      for (int size = input.read(buffer); size >= 0; size = input.read(buffer)) {
        var piece = AcceptReverseRequest.newBuilder().setData(ByteString.copyFrom(buffer, 0, size));
        if (!call.write(piece.build())) {
          return;
        }
      }
      call.halfClose();
    } catch (IOException | InterruptedException | StatusException | IllegalStateException ended) {
      call.cancel("the connection ended", null);
    }
  }

  // A server on localhost may listen on only one of its addresses.
  private Socket connect() throws IOException {
    IOException refused = null;
    for (InetAddress address : InetAddress.getAllByName("localhost")) {
      try {
        return new Socket(address, localPort);
      } catch (IOException failure) {
        refused = failure;
      }
    }
    calls.warn.accept(
        "The phone connected to port " + port + ", but nothing answers on local port " + localPort);
    throw refused;
  }

  private void inBackground(Runnable work) {
    Thread thread = new Thread(life.wrap(work), "uiwire-reverse");
    thread.setDaemon(true);
    thread.start();
  }
}
