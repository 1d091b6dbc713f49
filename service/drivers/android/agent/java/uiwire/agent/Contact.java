package uiwire.agent;

import android.view.MotionEvent.PointerCoords;
import java.util.List;

/** One finger's path, from going down to lifting: straight lines between timed points. */
final class Contact {
  private static final int MAX_MS = 30_000;

  private final int[] ms;
  private final float[] x;
  private final float[] y;

  /** Takes a JSON list of {@code [ms, x, y]}. */
  Contact(Object json) throws Failure {
    List<?> points = Request.as(List.class, json, "a contact");
    if (points.isEmpty()) {
      throw Request.bad("a contact has no points");
    }
    ms = new int[points.size()];
    x = new float[ms.length];
    y = new float[ms.length];
    for (int i = 0; i < ms.length; i++) {
      List<?> point = Request.as(List.class, points.get(i), "a point");
      if (point.size() != 3) {
        throw Request.bad("a point is not [ms, x, y]");
      }
      ms[i] = Math.round(Request.asFloat(point.get(0), "ms"));
      x[i] = Request.asFloat(point.get(1), "x");
      y[i] = Request.asFloat(point.get(2), "y");
      if (ms[i] < (i == 0 ? 0 : ms[i - 1]) || ms[i] > MAX_MS) {
        throw Request.bad("a contact's times must rise, from 0 to at most 30000");
      }
    }
  }

  int start() {
    return ms[0];
  }

  int end() {
    return ms[ms.length - 1];
  }

  /** Returns the time of the first point after {@code time}, or else of the last point. */
  int nextPointTime(int time) {
    return ms[Math.min(lastPointBy(time) + 1, ms.length - 1)];
  }

  PointerCoords firstPosition() {
    return coords(x[0], y[0]);
  }

  PointerCoords positionAt(int time) {
    int i = lastPointBy(time);
    if (i == ms.length - 1) {
      return coords(x[i], y[i]);
    }
    float part = (time - ms[i]) / (float) (ms[i + 1] - ms[i]);
    return coords(x[i] + part * (x[i + 1] - x[i]), y[i] + part * (y[i + 1] - y[i]));
  }

  private int lastPointBy(int time) {
    int i = 0;
    while (i + 1 < ms.length && ms[i + 1] <= time) {
      i++;
    }
    return i;
  }

  private static PointerCoords coords(float x, float y) {
    PointerCoords coords = new PointerCoords();
    coords.x = x;
    coords.y = y;
    coords.pressure = 1;
    coords.size = 1;
    return coords;
  }
}
