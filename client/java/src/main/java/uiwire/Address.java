package uiwire;

import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The service's address, by the same rules as client/cpp/address.cc.
 *
 * @param target as gRPC spells it
 * @param tls what the scheme asks for, or null if there is none
 */
record Address(String target, Boolean tls, boolean isOnThisHost) {
  private static final Pattern FORM =
      Pattern.compile(
          "(?:(https?)://|dns:///)?"
              + "([\\w.-]+|\\[[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*])(?::(\\d{1,5}))?/?",
          Pattern.CASE_INSENSITIVE);
  // By its spelling alone, since a lookup may give another answer when gRPC repeats it.
  private static final Pattern THIS_HOST =
      Pattern.compile("localhost|\\[::1]|127(\\.(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)){3}");

  static Address parse(String text) {
    if (text.startsWith("unix:") && !text.equals("unix:")) {
      return new Address(text, null, true);
    }
    Matcher parts = FORM.matcher(text);
    if (text.length() >= 300 || !parts.matches()) {
      throw malformed(text);
    }
    Boolean tls = parts.group(1) == null ? null : parts.group(1).equalsIgnoreCase("https");
    int usualPort = tls == null ? 0 : tls ? 443 : 80;
    int port = parts.group(3) == null ? usualPort : Integer.parseInt(parts.group(3));
    if (port < 1 || port > 65535) {
      throw malformed(text);
    }
    String host = parts.group(2).toLowerCase(Locale.ROOT);
    // The JDK would look up this machine's name for either.
    host = Map.of("0.0.0.0", "127.0.0.1", "[::]", "[::1]").getOrDefault(host, host);
    // The host is a URI's path here, which may have no brackets.
    String target = "dns:///" + host.replace("[", "%5B").replace("]", "%5D") + ":" + port;
    return new Address(target, tls, THIS_HOST.matcher(host).matches());
  }

  private static IllegalArgumentException malformed(String text) {
    // A user name, a query or a fragment may be a secret.
    return new IllegalArgumentException(
        "the address '"
            + text.replaceFirst("(?s)^.*@", "***@").replaceFirst("(?s)[?#].*", "?***")
            + "' is not HOST:PORT, http://HOST:PORT, https://HOST:PORT or unix:PATH");
  }
}
