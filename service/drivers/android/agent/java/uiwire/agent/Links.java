package uiwire.agent;

import static android.view.accessibility.AccessibilityNodeInfo.EXTRA_DATA_TEXT_CHARACTER_LOCATION_ARG_LENGTH;
import static android.view.accessibility.AccessibilityNodeInfo.EXTRA_DATA_TEXT_CHARACTER_LOCATION_ARG_START_INDEX;
import static android.view.accessibility.AccessibilityNodeInfo.EXTRA_DATA_TEXT_CHARACTER_LOCATION_KEY;

import android.graphics.Rect;
import android.graphics.RectF;
import android.os.Build;
import android.os.Bundle;
import android.os.Parcelable;
import android.text.Spanned;
import android.text.style.ClickableSpan;
import android.view.accessibility.AccessibilityNodeInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Finds the links inside a view's text, and where they are on the screen. */
final class Links {
  // More than a line holds. Each position adds to a Binder reply, whose size is limited.
  private static final int MAX_CHARACTERS = 256;

  private Links() {}

  /** Returns the links that are on the screen, in text order, or null if the view is gone. */
  static List<Node> of(AccessibilityNodeInfo view, Automation automation) {
    List<Node> links = new ArrayList<>();
    CharSequence text = view.getText();
    // Before API 34 a TextView crashes its app when asked about text that an ellipsis has cut off,
    // and the node does not say where that is.
    if (Build.VERSION.SDK_INT < 34
        || !(text instanceof Spanned)
        || view.isPassword()
        || !view.getAvailableExtraData().contains(EXTRA_DATA_TEXT_CHARACTER_LOCATION_KEY)) {
      return links;
    }
    for (Map.Entry<Integer, Integer> range : ranges((Spanned) text).entrySet()) {
      int start = range.getKey();
      int end = range.getValue();
      // An app may answer with the node that it has just sent, and so with another link's
      // positions. It cannot do that for two requests in a row.
      automation.reread(NodeId.of(view), askPositions(start, end));
      AccessibilityNodeInfo located = automation.reread(NodeId.of(view), askPositions(start, end));
      if (located == null) {
        return null;
      }
      Rect bounds =
          firstLine(located.getExtras().getParcelableArray(EXTRA_DATA_TEXT_CHARACTER_LOCATION_KEY));
      if (!bounds.isEmpty()) {
        links.add(Node.ofLink(view, links.size(), text.subSequence(start, end).toString(), bounds));
      }
    }
    return links;
  }

  private static Map<Integer, Integer> ranges(Spanned text) {
    Map<Integer, Integer> endByStart = new TreeMap<>();
    for (ClickableSpan span : text.getSpans(0, text.length(), ClickableSpan.class)) {
      if (text.getSpanStart(span) < text.getSpanEnd(span)) {
        endByStart.put(text.getSpanStart(span), text.getSpanEnd(span));
      }
    }
    return endByStart;
  }

  private static Bundle askPositions(int start, int end) {
    Bundle arguments = new Bundle();
    arguments.putString(
        AccessibilityNodeInfo.EXTRA_DATA_REQUESTED_KEY, EXTRA_DATA_TEXT_CHARACTER_LOCATION_KEY);
    arguments.putInt(EXTRA_DATA_TEXT_CHARACTER_LOCATION_ARG_START_INDEX, start);
    arguments.putInt(
        EXTRA_DATA_TEXT_CHARACTER_LOCATION_ARG_LENGTH, Math.min(end - start, MAX_CHARACTERS));
    return arguments;
  }

  // The middle of a link that wraps may be plain text. A character out of sight is null.
  private static Rect firstLine(Parcelable[] characters) {
    RectF line = new RectF();
    for (int i = 0; characters != null && i < characters.length; i++) {
      if (characters[i] instanceof RectF) {
        RectF character = (RectF) characters[i];
        if (!line.isEmpty() && character.centerY() > line.bottom) {
          break;
        }
        line.union(character);
      }
    }
    Rect bounds = new Rect();
    line.round(bounds);
    return bounds;
  }
}
