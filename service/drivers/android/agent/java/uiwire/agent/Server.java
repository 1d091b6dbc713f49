package uiwire.agent;

import android.net.LocalServerSocket;
import android.net.LocalSocket;
import android.os.Process;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CountDownLatch;

/** Accepts the shell and root users on the abstract socket, and moves their frames. */
final class Server extends Thread implements AutoCloseable {
  private static final int MAX_REQUEST_BYTES = 64 << 10;

  // Ample for the deepest tree that TreeWalk recurses into.
  private static final long STACK_BYTES = 8 << 20;

  // Time for a broken-off gesture to lift its fingers before the process ends.
  private static final long CLOSE_MS = 1000;

  private final LocalServerSocket listener;
  private final Commands commands;
  private final CountDownLatch done;
  private volatile Connection current;

  Server(String name, Commands commands, CountDownLatch done) throws IOException {
    super("server");
    this.listener = new LocalServerSocket(name);
    this.commands = commands;
    this.done = done;
  }

  @Override
  public void run() {
    try {
      while (true) {
        admit(listener.accept());
      }
    } catch (IOException e) {
      // An agent that cannot be reached should make way for a new one.
      done.countDown();
    }
  }

  private void admit(LocalSocket socket) {
    Connection connection = new Connection(socket);
    if (!isTrusted(socket)) {
      connection.hangUp();
      return;
    }
    if (current != null) {
      current.hangUp();
    }
    current = connection;
    connection.start();
  }

  private static boolean isTrusted(LocalSocket socket) {
    try {
      int uid = socket.getPeerCredentials().getUid();
      return uid == Process.ROOT_UID || uid == Process.SHELL_UID;
    } catch (IOException e) {
      return false;
    }
  }

  @Override
  public void close() throws IOException {
    listener.close();
    Connection last = current;
    if (last != null) {
      last.hangUp();
      try {
        last.join(CLOSE_MS);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private final class Connection extends Thread {
    private final LocalSocket socket;
    private final CountDownLatch hungUp = new CountDownLatch(1);

    Connection(LocalSocket socket) {
      super(null, null, "connection", STACK_BYTES);
      this.socket = socket;
    }

    @Override
    public void run() {
      try {
        DataInputStream in = new DataInputStream(socket.getInputStream());
        for (int size = in.readInt(); size >= 0 && size <= MAX_REQUEST_BYTES; size = in.readInt()) {
          byte[] request = new byte[size];
          in.readFully(request);
          byte[] reply = commands.answer(request, hungUp);
          // No flush(): on a LocalSocket it sleeps until the peer has read everything.
          ByteBuffer frame = ByteBuffer.allocate(4 + reply.length).putInt(reply.length).put(reply);
          socket.getOutputStream().write(frame.array());
        }
      } catch (IOException e) {
        // The client has left, or has been replaced.
      } finally {
        hangUp();
      }
    }

    void hangUp() {
      hungUp.countDown();
      // close() alone does not wake a thread that is blocked on the socket.
      try (LocalSocket closing = socket) {
        closing.shutdownInput();
        closing.shutdownOutput();
      } catch (IOException e) {
        // Already closed.
      }
    }
  }
}
