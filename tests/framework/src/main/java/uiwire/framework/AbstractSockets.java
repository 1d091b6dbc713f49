package uiwire.framework;

import android.net.Credentials;
import android.net.LocalServerSocket;
import android.net.LocalSocket;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import org.robolectric.annotation.Implementation;
import org.robolectric.annotation.Implements;
import org.robolectric.shadow.api.Shadow;

/** The kernel's abstract sockets, each connection carried by one to the phone's TCP port. */
public final class AbstractSockets {
  private static final Map<String, Listener> listeners = new ConcurrentHashMap<>();

  private AbstractSockets() {}

  /**
   * Answers the client with one byte, and returns whether a listener now owns the connection. The
   * lock keeps connections in the order of their answers.
   */
  static synchronized boolean connect(String name, Socket tcp, int uid) throws IOException {
    Listener listener = listeners.get(name);
    tcp.getOutputStream().write(listener == null ? '0' : '1');
    if (listener == null) {
      return false;
    }
    LocalSocket socket = new LocalSocket();
    Stream stream = Shadow.extract(socket);
    stream.tcp = tcp;
    stream.uid = uid;
    listener.backlog.add(Optional.of(socket));
    return true;
  }

  @Implements(LocalServerSocket.class)
  public static class Listener {
    // An empty entry says that the listener is closed.
    private final BlockingQueue<Optional<LocalSocket>> backlog = new LinkedBlockingQueue<>();

    @Implementation
    protected void __constructor__(String name) throws IOException {
      if (listeners.putIfAbsent(name, this) != null) {
        throw new IOException("Address already in use");
      }
    }

    @Implementation
    protected LocalSocket accept() throws IOException, InterruptedException {
      return backlog.take().orElseThrow(() -> new IOException("socket closed"));
    }

    @Implementation
    protected void close() throws IOException {
      listeners.values().remove(this);
      for (Optional<LocalSocket> unaccepted; (unaccepted = backlog.poll()) != null; ) {
        unaccepted.get().close();
      }
      backlog.add(Optional.empty());
    }
  }

  @Implements(LocalSocket.class)
  public static class Stream {
    private Socket tcp;
    private int uid;

    @Implementation
    protected Credentials getPeerCredentials() {
      return new Credentials(/* pid= */ 1, uid, /* gid= */ uid);
    }

    @Implementation
    protected InputStream getInputStream() throws IOException {
      return tcp.getInputStream();
    }

    @Implementation
    protected OutputStream getOutputStream() throws IOException {
      return tcp.getOutputStream();
    }

    @Implementation
    protected void shutdownInput() throws IOException {
      tcp.shutdownInput();
    }

    @Implementation
    protected void shutdownOutput() throws IOException {
      tcp.shutdownOutput();
    }

    @Implementation
    protected void close() throws IOException {
      tcp.close();
    }
  }
}
