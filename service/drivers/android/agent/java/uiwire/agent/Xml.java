package uiwire.agent;

import android.graphics.Rect;

/** Builds one start tag, up to but not including its closing bracket. */
final class Xml {
  private final StringBuilder tag = new StringBuilder(512);

  Xml(String name) {
    tag.append('<').append(name);
  }

  static String document(int rotation, String content) {
    return "<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>"
        + new Xml("hierarchy").add("rotation", rotation)
        + ">"
        + content
        + "</hierarchy>";
  }

  Xml add(String name, Rect bounds) {
    return add(name, bounds.toShortString());
  }

  /** Writes null as the empty string. */
  Xml add(String name, Object value) {
    tag.append(' ').append(name).append("=\"");
    String text = value == null ? "" : value.toString();
    for (int i = 0; i < text.length(); ) {
      int c = text.codePointAt(i);
      i += Character.charCount(c);
      escape(c);
    }
    tag.append('"');
    return this;
  }

  // Drops what XML forbids: control characters, lone surrogates, U+FFFE and U+FFFF.
  private void escape(int c) {
    if (c == '&') {
      tag.append("&amp;");
    } else if (c == '<') {
      tag.append("&lt;");
    } else if (c == '>') {
      tag.append("&gt;");
    } else if (c == '"') {
      tag.append("&quot;");
    } else if (c == '\t' || c == '\n' || c == '\r') {
      tag.append("&#").append(c).append(';');
    } else if ((c >= ' ' && c < 0xD800) || (c >= 0xE000 && c <= 0xFFFD) || c > 0xFFFF) {
      tag.appendCodePoint(c);
    }
  }

  @Override
  public String toString() {
    return tag.toString();
  }
}
