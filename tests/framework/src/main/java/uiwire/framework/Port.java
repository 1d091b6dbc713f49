package uiwire.framework;

import static java.nio.charset.StandardCharsets.UTF_8;

import android.os.Process;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import org.json.JSONArray;
import org.json.JSONException;
import uiwire.agent.Agent;

/** The phone's loopback port. A connection starts with one line, a command as a JSON array. */
final class Port {
  private static final byte[] OK = "ok\n".getBytes(UTF_8);

  private final Phone phone;
  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getByName("127.0.0.1"));

  Port(Phone phone) throws IOException {
    this.phone = phone;
  }

  /** Returns the port's number. */
  int start() {
    Thread.ofPlatform().start(this::acceptForever);
    return listener.getLocalPort();
  }

  private void acceptForever() {
    try {
      while (true) {
        Socket socket = listener.accept();
        Thread.ofPlatform().start(() -> serve(socket));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void serve(Socket socket) {
    try {
      socket.setTcpNoDelay(true);
      JSONArray command = new JSONArray(readLine(socket.getInputStream()));
      if (!command.getString(0).equals("socket")) {
        run(command, socket.getInputStream(), socket.getOutputStream());
      } else if (AbstractSockets.connect(
          command.getString(1), socket, command.optInt(2, Process.SHELL_UID))) {
        return;
      }
    } catch (IOException | JSONException | RuntimeException e) {
      System.err.println("framework phone: " + e);
    }
    try {
      socket.close();
    } catch (IOException e) {
      // The client has left.
    }
  }

  private void run(JSONArray command, InputStream in, OutputStream out)
      throws IOException, JSONException {
    switch (command.getString(0)) {
      case "app_process" -> {
        try {
          Agent.run(agentArguments(command), in, out);
        } finally {
          AccessibilityRouter.processEnded();
        }
      }
      case "debuggable" -> {
        MainThread.run(() -> Phone.setDebuggable(true));
        out.write(OK);
      }
      case "second-display" -> {
        MainThread.run(phone::addDisplay);
        out.write(OK);
      }
      case "effects" -> out.write(Effects.take().getBytes(UTF_8));
      case "queries" -> out.write(Queries.take().getBytes(UTF_8));
      case "screencap" -> out.write(MainThread.call(WindowStack::screenshot));
      case "restart" -> {
        MainThread.run(phone::restart);
        MainThread.awaitLayout();
        out.write(OK);
      }
      case "show" -> {
        String screen = command.getString(1);
        MainThread.run(() -> phone.show(screen));
        MainThread.awaitLayout();
        out.write(OK);
      }
      case "fault" -> {
        Faults.set(command.getString(1), command.getInt(2), command.getInt(3));
        out.write(OK);
      }
      case "input-log" -> out.write(MainThread.call(Input::takeLog).getBytes(UTF_8));
      default -> throw new IOException("unknown command " + command);
    }
  }

  private static String[] agentArguments(JSONArray command) throws IOException, JSONException {
    if (!command.getString(2).equals("uiwire.agent.Main")) {
      throw new IOException("unknown class in " + command);
    }
    String[] arguments = new String[command.length() - 3];
    for (int i = 0; i < arguments.length; i++) {
      arguments[i] = command.getString(i + 3);
    }
    return arguments;
  }

  // A byte at a time, since what follows the line belongs to the command.
  private static String readLine(InputStream in) throws IOException {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    for (int b = in.read(); b >= 0 && b != '\n'; b = in.read()) {
      line.write(b);
    }
    return line.toString(UTF_8);
  }
}
