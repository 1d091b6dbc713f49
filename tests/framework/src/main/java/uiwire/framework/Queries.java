package uiwire.framework;

import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.json.JSONObject;

/** Counts the agent's accessibility traffic, which on a phone crosses Binder. */
final class Queries {
  /** Calls to system_server, with those that it passes on. */
  static final AtomicInteger TO_SYSTEM = new AtomicInteger();

  static final AtomicInteger TO_APP = new AtomicInteger();

  /** Nodes in the app's replies. */
  static final AtomicInteger NODES = new AtomicInteger();

  private Queries() {}

  /** Returns the counts since the last call, as JSON. */
  static String take() {
    return new JSONObject(
            Map.of(
                "system", TO_SYSTEM.getAndSet(0),
                "app", TO_APP.getAndSet(0),
                "nodes", NODES.getAndSet(0)))
        .toString();
  }
}
