package uiwire.framework;

import java.util.Set;
import java.util.TreeSet;
import org.json.JSONArray;

/** What a real phone would have done that this one has no way to show. */
final class Effects {
  private static final Set<String> seen = new TreeSet<>();

  private Effects() {}

  static synchronized void add(String effect) {
    seen.add(effect);
  }

  /** Returns those since the last call, as JSON. */
  static synchronized String take() {
    String json = new JSONArray(seen).toString();
    seen.clear();
    return json;
  }
}
