package uiwire;

import java.util.List;
import java.util.regex.Pattern;
import uiwire.v1.Selector;

/** Turns Java's values into selectors and the regexes in them. */
final class Selectors {
  // RE2 always behaves as the last two ask.
  private static final int KNOWN_FLAGS =
      Pattern.CASE_INSENSITIVE
          | Pattern.DOTALL
          | Pattern.MULTILINE
          | Pattern.UNICODE_CASE
          | Pattern.UNIX_LINES;
  // flags() misses the U of (?U:...), which RE2 would take to mean "ungreedy".
  private static final Pattern UNICODE_GROUP = Pattern.compile("\\(\\?[a-z]*U[a-z-]*[:)]");

  private Selectors() {}

  static Selector of(String locator) {
    return Selector.newBuilder().setLocator(locator).build();
  }

  static Selector of(Pattern words) {
    String regex = regex(words);
    return Selector.newBuilder()
        .addAnyOf(Selector.newBuilder().setTextRegex(regex))
        .addAnyOf(Selector.newBuilder().setContentDescRegex(regex))
        .build();
  }

  /** Returns a builder to which another criterion can be added with no loss of what is there. */
  static Selector.Builder narrow(Selector selector) {
    boolean taken =
        selector.hasNth()
            || selector.hasInside()
            || selector.getLocator().contains("nth=")
            || selector.getLocator().contains(">>");
    return taken ? wrap(selector) : selector.toBuilder();
  }

  /** Returns a builder whose criteria choose among the selector's matches. */
  static Selector.Builder wrap(Selector selector) {
    return Selector.newBuilder()
        .setWindow(selector.getWindow())
        .setAllWindows(selector.getAllWindows())
        .addAnyOf(selector.toBuilder().clearWindow().clearAllWindows());
  }

  static Selector either(Selector first, Selector second) {
    var result = Selector.newBuilder();
    for (Selector side : List.of(first, second)) {
      // A chain stays flat, since selectors nest only so deep.
      boolean onlyAlternatives =
          side.getAnyOfCount() > 0
              && side.toBuilder().clearAnyOf().build().equals(Selector.getDefaultInstance());
      result.addAllAnyOf(onlyAlternatives ? side.getAnyOfList() : List.of(side));
    }
    return result.build();
  }

  static String regex(Pattern pattern) {
    String unescaped = pattern.pattern().replaceAll("\\\\Q.*?(\\\\E|$)|\\\\.", "_");
    if ((pattern.flags() & ~KNOWN_FLAGS) != 0 || UNICODE_GROUP.matcher(unescaped).find()) {
      throw new IllegalArgumentException(
          "RE2, which runs this regex, has no COMMENTS, LITERAL, CANON_EQ or UNICODE_CHARACTER_CLASS: "
              + pattern);
    }
    // flags() also has those that the pattern turns on part way, which must not apply to all of it.
    int flags = pattern.flags() & ~Pattern.compile(pattern.pattern()).flags();
    String letters =
        ((flags & Pattern.CASE_INSENSITIVE) != 0 ? "i" : "")
            + ((flags & Pattern.DOTALL) != 0 ? "s" : "")
            + ((flags & Pattern.MULTILINE) != 0 ? "m" : "");
    return (letters.isEmpty() ? "" : "(?" + letters + ")") + pattern.pattern();
  }
}
