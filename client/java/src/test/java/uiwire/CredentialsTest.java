package uiwire;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static uiwire.Credentials.NONE;

import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ClientCalls;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;
import uiwire.v1.DeviceServiceGrpc;
import uiwire.v1.GetServiceInfoRequest;
import uiwire.v1.Reason;

@EnabledIfEnvironmentVariable(
    named = "TEST_CREDENTIALS",
    matches = ".+",
    disabledReason = "needs the guarded services: run ./dev clients java")
@Timeout(60)
class CredentialsTest {
  private static final String PLAIN = System.getenv("TEST_TOKEN_ADDRESS");
  private static final String TLS = System.getenv("TEST_TLS_ADDRESS");
  private static final String TLS_SOCKET = System.getenv("TEST_TLS_SOCKET");
  private static final String MUTUAL = System.getenv("TEST_MUTUAL_ADDRESS");
  // The same service, by a name that is not known to be loopback.
  private static final String AS_IF_REMOTE =
      String.valueOf(PLAIN).replace("127.0.0.1", "[::ffff:127.0.0.1]");

  private final Path folder = Path.of(System.getenv("TEST_CREDENTIALS"));
  private final Path ca = folder.resolve("ca.pem");
  private final Path cert = folder.resolve("certificate-holder.pem");
  private final Path key = folder.resolve("certificate-holder.key");
  private final Credentials token = NONE.withTokenFile(folder.resolve("token"));

  @Test
  void aTokenNamesTheCaller() throws Exception {
    assertEquals("token-holder", caller(PLAIN, token));
    assertEquals(
        "token-holder", caller(PLAIN, NONE.withToken(Files.readString(token.tokenFile()))));
    assertEquals("token-holder", caller(AS_IF_REMOTE, token.withTls(false)));
    assertEquals("token-holder", caller(TLS, token.withCaFile(ca)));
    assertEquals("token-holder", caller(TLS_SOCKET, token.withCaFile(ca)));
  }

  @Test
  void aCertificateNamesTheCaller() {
    assertEquals(
        "certificate-holder", caller(MUTUAL, NONE.withCaFile(ca).withCertificate(cert, key)));
  }

  @Test
  void aWrongTokenIsRefusedWithItsDetail() {
    var failure = assertFails(Status.Code.UNAUTHENTICATED, PLAIN, token.withToken("wrong"));
    assertEquals(
        Reason.REASON_UNAUTHENTICATED, Uiwire.errorDetail(failure).orElseThrow().getReason());
  }

  @Test
  void noCallIsMadeWithoutTheTlsThatIsDue() {
    assertFails(Status.Code.UNAVAILABLE, AS_IF_REMOTE, token);
    assertFails(Status.Code.UNAVAILABLE, PLAIN, token.withTls(true));
    assertFails(Status.Code.UNAVAILABLE, TLS, token.withCaFile(folder.resolve("other-ca.pem")));
  }

  // On the wire, a stream of one message is the same as a unary call.
  @Test
  void streamsHaveTheToken() {
    for (var shape : List.of(MethodType.CLIENT_STREAMING, MethodType.SERVER_STREAMING)) {
      assertEquals("token-holder", caller(PLAIN, token, shape));
    }
  }

  @Test
  void readsTheEnvironment() {
    assertEquals(NONE, Credentials.from(Map.of("UIWIRE_TLS", "", "UIWIRE_TLS_CA", "")));
    assertEquals(NONE.withTls(true), Credentials.from(Map.of("UIWIRE_TLS", "1")));
    assertEquals(
        new Credentials("a", Path.of("b"), Path.of("c"), Path.of("d"), Path.of("e"), false),
        Credentials.from(
            Map.of(
                "UIWIRE_TOKEN", "a",
                "UIWIRE_TOKEN_FILE", "b",
                "UIWIRE_TLS_CA", "c",
                "UIWIRE_TLS_CERT", "d",
                "UIWIRE_TLS_KEY", "e",
                "UIWIRE_TLS", "0")));
  }

  @Test
  void badCredentialsAreExplained(@TempDir Path scratch) throws Exception {
    assertExplained("token file absent is missing", NONE.withTokenFile(Path.of("absent")));
    assertExplained("or empty", NONE.withCaFile(Files.createFile(scratch.resolve("blank"))));
    assertExplained("go together", NONE.withCertificate(cert, null));
    assertExplained("one word", NONE.withToken("two words"));
  }

  @Test
  void aTokenIsNotShown() {
    assertFalse(NONE.withToken("secret").toString().contains("secret"));
  }

  private static String caller(String address, Credentials credentials) {
    return caller(address, credentials, MethodType.UNARY);
  }

  private static String caller(String address, Credentials credentials, MethodType shape) {
    var method = DeviceServiceGrpc.getGetServiceInfoMethod().toBuilder().setType(shape).build();
    var request = GetServiceInfoRequest.getDefaultInstance();
    ManagedChannel channel = Uiwire.connect(address, credentials);
    try {
      return ClientCalls.blockingUnaryCall(channel, method, CallOptions.DEFAULT, request)
          .getCaller();
    } finally {
      channel.shutdownNow();
    }
  }

  private static StatusRuntimeException assertFails(
      Status.Code code, String address, Credentials credentials) {
    var failure = assertThrows(StatusRuntimeException.class, () -> caller(address, credentials));
    assertEquals(code, failure.getStatus().getCode(), failure::toString);
    return failure;
  }

  private static void assertExplained(String message, Credentials credentials) {
    var failure =
        assertThrows(IllegalArgumentException.class, () -> Uiwire.connect(PLAIN, credentials));
    assertTrue(failure.getMessage().contains(message), failure::toString);
  }
}
