package uiwire.agent;

import android.net.LocalServerSocket;
import android.net.LocalSocket;
import android.os.Process;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;

/** Accepts the shell and root users on the abstract socket, and moves their frames. */
final class Server extends Thread implements AutoCloseable {
  private static final int MAX_REQUEST_BYTES = 64 << 10;

  // Ample for the deepest tree that TreeWalk recurses into.
  private static final long STACK_BYTES = 8 << 20;

  // Time for a broken-off gesture to lift its fingers before the process ends.
  private static final long CLOSE_MS = 1000;

  private static final ThreadFactory WORKERS =
      new ThreadFactory() {
        @Override
        public Thread newThread(Runnable work) {
          return new Thread(null, work, "requests", STACK_BYTES);
        }
      };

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
        last.worker.awaitTermination(CLOSE_MS, TimeUnit.MILLISECONDS);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Reads on while a request runs, so that its input stops as soon as the client leaves. */
  private final class Connection extends Thread {
    final ExecutorService worker = Executors.newSingleThreadExecutor(WORKERS);

    private final LocalSocket socket;
    private final CountDownLatch hungUp = new CountDownLatch(1);

    Connection(LocalSocket socket) {
      super("connection");
      this.socket = socket;
    }

    @Override
    public void run() {
      try {
        DataInputStream in = new DataInputStream(socket.getInputStream());
        Future<?> previous = null;
        for (int size = in.readInt(); size >= 0 && size <= MAX_REQUEST_BYTES; size = in.readInt()) {
          final byte[] request = new byte[size];
          in.readFully(request);
          if (previous != null) {
            previous.get();
          }
          previous =
              worker.submit(
                  new Runnable() {
                    @Override
                    public void run() {
                      answer(request);
                    }
                  });
        }
      } catch (IOException | ExecutionException | InterruptedException e) {
        // The client has left, or has been replaced.
      } finally {
        hangUp();
        worker.shutdown();
      }
    }

    private void answer(byte[] request) {
      try {
        byte[] reply = commands.answer(request, hungUp);
        // No flush(): on a LocalSocket it sleeps until the peer has read everything.
        ByteBuffer frame = ByteBuffer.allocate(4 + reply.length).putInt(reply.length).put(reply);
        socket.getOutputStream().write(frame.array());
      } catch (IOException | RuntimeException | Error e) {
        // The client must not wait for a reply that will never come.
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
