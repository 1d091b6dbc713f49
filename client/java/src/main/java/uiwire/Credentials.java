package uiwire;

import io.grpc.ChannelCredentials;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Metadata;
import io.grpc.TlsChannelCredentials;
import io.grpc.stub.MetadataUtils;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Function;

/**
 * What to present to the service. Any part may be null. Start from {@link #NONE} or {@link
 * #fromEnvironment()}.
 *
 * @param token UIWIRE_TOKEN
 * @param tokenFile UIWIRE_TOKEN_FILE: holds the token, if that is unset
 * @param caFile UIWIRE_TLS_CA: trusted in place of the JVM's roots
 * @param certFile UIWIRE_TLS_CERT: for mutual TLS, with {@code keyFile}
 * @param keyFile UIWIRE_TLS_KEY, in PKCS #8
 * @param tls UIWIRE_TLS, 1 or 0. Null means TLS if the address starts with https://, if any of the
 *     three files above is named, or if a token would otherwise leave this host in the clear.
 */
public record Credentials(
    String token, Path tokenFile, Path caFile, Path certFile, Path keyFile, Boolean tls) {
  public static final Credentials NONE = new Credentials(null, null, null, null, null, null);

  private static final Metadata.Key<String> AUTHORIZATION =
      Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);

  /** Reads the variables named above. */
  public static Credentials fromEnvironment() {
    return from(System.getenv());
  }

  static Credentials from(Map<String, String> environment) {
    Function<String, Path> file =
        name ->
            environment.getOrDefault(name, "").isEmpty() ? null : Path.of(environment.get(name));
    String tls = environment.getOrDefault("UIWIRE_TLS", "");
    return new Credentials(
        environment.get("UIWIRE_TOKEN"),
        file.apply("UIWIRE_TOKEN_FILE"),
        file.apply("UIWIRE_TLS_CA"),
        file.apply("UIWIRE_TLS_CERT"),
        file.apply("UIWIRE_TLS_KEY"),
        tls.isEmpty() ? null : !tls.equals("0"));
  }

  public Credentials withToken(String token) {
    return new Credentials(token, tokenFile, caFile, certFile, keyFile, tls);
  }

  public Credentials withTokenFile(Path tokenFile) {
    return new Credentials(token, tokenFile, caFile, certFile, keyFile, tls);
  }

  public Credentials withCaFile(Path caFile) {
    return new Credentials(token, tokenFile, caFile, certFile, keyFile, tls);
  }

  public Credentials withCertificate(Path certFile, Path keyFile) {
    return new Credentials(token, tokenFile, caFile, certFile, keyFile, tls);
  }

  public Credentials withTls(boolean tls) {
    return new Credentials(token, tokenFile, caFile, certFile, keyFile, tls);
  }

  /** Leaves out the token, since this may be logged. */
  @Override
  public String toString() {
    return "Credentials[tokenFile=%s, caFile=%s, certFile=%s, keyFile=%s, tls=%s]"
        .formatted(tokenFile, caFile, certFile, keyFile, tls);
  }

  ManagedChannelBuilder<?> channelBuilder(Address address) {
    if ((certFile == null) != (keyFile == null)) {
      throw new IllegalArgumentException("a client certificate and its key go together");
    }
    String bearer = readToken();
    ChannelCredentials secure = readTlsFiles();
    boolean useTls = usesTls(address, !bearer.isEmpty());
    ManagedChannelBuilder<?> builder =
        Grpc.newChannelBuilder(
            address.target(), useTls ? secure : InsecureChannelCredentials.create());
    if (!bearer.isEmpty()) {
      Metadata headers = new Metadata();
      headers.put(AUTHORIZATION, "Bearer " + bearer);
      builder.intercept(MetadataUtils.newAttachHeadersInterceptor(headers));
    }
    return builder;
  }

  private boolean usesTls(Address address, boolean hasToken) {
    String need = needForTls(hasToken && !address.isOnThisHost());
    if (address.tls() == null) {
      return need != null;
    }
    if (address.tls() && Boolean.FALSE.equals(tls)) {
      throw new IllegalArgumentException(
          "the address starts with https://, but UIWIRE_TLS=0 turns TLS off");
    }
    if (!address.tls() && need != null) {
      throw new IllegalArgumentException(
          "the address starts with http://, which has no TLS, but " + need);
    }
    return address.tls();
  }

  /** Returns why TLS is due, or null. */
  private String needForTls(boolean tokenLeavesHost) {
    if (tls != null) {
      return tls ? "UIWIRE_TLS=1 asks for it" : null;
    }
    if (caFile != null) {
      return "UIWIRE_TLS_CA names a CA";
    }
    if (certFile != null) {
      return "UIWIRE_TLS_CERT names a certificate";
    }
    if (tokenLeavesHost) {
      return "the token would leave this host in the clear;"
          + " use https://, or allow that with UIWIRE_TLS=0";
    }
    return null;
  }

  private String readToken() {
    String text = token == null ? "" : token;
    if (text.isEmpty() && tokenFile != null) {
      text = new String(read("token", tokenFile).readAllBytes(), StandardCharsets.UTF_8);
    }
    if (!text.strip().matches("[!-~]*")) {
      throw new IllegalArgumentException("a token is one word of printable ASCII");
    }
    return text.strip();
  }

  private ChannelCredentials readTlsFiles() {
    TlsChannelCredentials.Builder files = TlsChannelCredentials.newBuilder();
    try {
      if (caFile != null) {
        files.trustManager(read("CA", caFile));
      }
      if (certFile != null) {
        files.keyManager(read("certificate", certFile), read("key", keyFile));
      }
    } catch (IOException notFromMemory) {
      throw new UncheckedIOException(notFromMemory);
    }
    return files.build();
  }

  private static ByteArrayInputStream read(String what, Path file) {
    String problem = "the " + what + " file " + file + " is missing, unreadable or empty";
    try {
      byte[] contents = Files.readAllBytes(file);
      if (contents.length == 0) {
        throw new IllegalArgumentException(problem);
      }
      return new ByteArrayInputStream(contents);
    } catch (IOException cause) {
      throw new IllegalArgumentException(problem, cause);
    }
  }
}
