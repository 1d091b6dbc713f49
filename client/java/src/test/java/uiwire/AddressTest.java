package uiwire;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.List;
import org.junit.jupiter.api.Test;

/** What the shared cases for connecting cannot reach. */
class AddressTest {
  @Test
  void aSchemeHasItsUsualPort() {
    assertEquals(new Address("dns:///lab:443", true, false), Address.parse("HTTPS://Lab/"));
    assertEquals(new Address("dns:///%5B::1%5D:80", false, true), Address.parse("http://[::1]"));
  }

  @Test
  void aNameThatOnlyLooksLocalIsAnotherHost() {
    for (String text : List.of("localhost.invalid:1", "127.0.0.1.invalid:1", "127.0.0.256:1")) {
      assertFalse(Address.parse(text).isOnThisHost(), text);
    }
  }

  @Test
  void aRefusalShowsNoPassword() {
    for (String text : List.of("lab", "lab:0", "unix:", "https://ada:secret@lab:1")) {
      var refusal = assertThrows(IllegalArgumentException.class, () -> Address.parse(text));
      assertFalse(refusal.getMessage().contains("secret"));
    }
  }

  @Test
  void keepaliveIsWholeSeconds() {
    assertEquals(20, Channels.keepaliveSeconds(""));
    for (String text : List.of("0", "3601", "1.5", "20s")) {
      assertThrows(IllegalArgumentException.class, () -> Channels.keepaliveSeconds(text));
    }
  }
}
