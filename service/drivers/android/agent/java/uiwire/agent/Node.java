package uiwire.agent;

import android.graphics.Rect;
import android.text.TextUtils;
import android.view.accessibility.AccessibilityNodeInfo;
import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** One {@code <node>} element, as it was when it was read. */
final class Node {
  static final String TOAST_CLASS = "android.widget.Toast";

  private static final Method GET_SUPPLEMENT =
      Reflection.find(AccessibilityNodeInfo.class, "getSupplementalDescription");

  enum Kind {
    VIEW,
    LINK,
    TOAST
  }

  final Kind kind;
  final NodeId id; // A link has its text's, and a toast has none.
  final int index; // Among a view's siblings, or among the links of one text.
  final String startTag;
  final boolean hasWords;
  final long readAtNanos = System.nanoTime();

  // What must stay the same for a touch to go ahead.
  private final List<?> state;

  private Node(Kind kind, NodeId id, int index, Xml tag, boolean hasWords, Object... state) {
    this.kind = kind;
    this.id = id;
    this.index = index;
    this.startTag = tag.toString();
    this.hasWords = hasWords;
    this.state = Arrays.asList(state);
  }

  static Node ofView(AccessibilityNodeInfo view, int index, boolean shown) {
    Rect bounds = new Rect();
    view.getBoundsInScreen(bounds);
    String text = shownText(view);
    String description = string(view.getContentDescription());
    Xml tag =
        new Xml("node")
            .add("index", index)
            .add("text", text)
            .add("resource-id", view.getViewIdResourceName())
            .add("class", view.getClassName())
            .add("package", view.getPackageName())
            .add("content-desc", description)
            .add("checkable", view.isCheckable())
            .add("checked", view.isChecked())
            .add("clickable", view.isClickable())
            .add("enabled", view.isEnabled())
            .add("focusable", view.isFocusable())
            .add("focused", view.isFocused())
            .add("scrollable", view.isScrollable())
            .add("long-clickable", view.isLongClickable())
            .add("password", view.isPassword())
            .add("selected", view.isSelected())
            .add("bounds", bounds)
            .add("drawing-order", view.getDrawingOrder())
            .add("hint", hint(view));
    if (view.isEditable() || view.isShowingHintText()) {
      tag.add("showing-hint", view.isShowingHintText());
    }
    if (!shown) {
      tag.add("visible-to-user", false);
    }
    return new Node(
        Kind.VIEW,
        NodeId.of(view),
        index,
        tag,
        !text.isEmpty() || !description.isEmpty(),
        bounds,
        text,
        description,
        string(view.getClassName()),
        view.isEnabled(),
        view.isChecked(),
        view.isVisibleToUser());
  }

  static Node ofLink(AccessibilityNodeInfo view, int index, String words, Rect bounds) {
    Xml tag =
        new Xml("node")
            .add("index", view.getChildCount() + index)
            .add("text", words)
            .add("class", "android.text.style.ClickableSpan")
            .add("package", view.getPackageName())
            .add("clickable", true)
            .add("enabled", true)
            .add("bounds", bounds);
    return new Node(Kind.LINK, NodeId.of(view), index, tag, true, bounds, words);
  }

  static Node ofToast(String text, CharSequence packageName) {
    Xml tag =
        new Xml("node").add("class", TOAST_CLASS).add("text", text).add("package", packageName);
    return new Node(Kind.TOAST, null, 0, tag, true, text);
  }

  boolean looksLike(Node other) {
    return state.equals(other.state);
  }

  static String string(CharSequence text) {
    return text == null ? "" : text.toString();
  }

  // From version 150 a web view puts a field's name in the supplemental description.
  private static String hint(AccessibilityNodeInfo view) {
    String hint = string(view.getHintText());
    return hint.isEmpty() && GET_SUPPLEMENT != null
        ? string((CharSequence) Reflection.call(GET_SUPPLEMENT, view))
        : hint;
  }

  private static String shownText(AccessibilityNodeInfo view) {
    String text = string(view.getText());
    // Android's own mask shows the last character typed, and some views have no mask.
    if (view.isPassword() && !view.isShowingHintText()) {
      return TextUtils.join("", Collections.nCopies(text.codePointCount(0, text.length()), "•"));
    }
    if (!text.isEmpty() || view.getRangeInfo() == null) {
      return text;
    }
    float value = view.getRangeInfo().getCurrent();
    if (Float.isNaN(value) || Float.isInfinite(value)) {
      return "";
    }
    return value == (int) value
        ? Integer.toString((int) value)
        : new BigDecimal(Float.toString(value)).stripTrailingZeros().toPlainString();
  }
}
