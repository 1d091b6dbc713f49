import static uiwire.Uiwire.expect;

import com.google.protobuf.ByteString;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.Scanner;
import java.util.UUID;
import uiwire.Locator;
import uiwire.Phone;
import uiwire.Uiwire;
import uiwire.v1.ActRequest;
import uiwire.v1.Condition;
import uiwire.v1.DownloadFileRequest;
import uiwire.v1.Element;
import uiwire.v1.FileServiceGrpc;
import uiwire.v1.FindRequest;
import uiwire.v1.FindResponse;
import uiwire.v1.ScreenshotRequest;
import uiwire.v1.UiServiceGrpc;
import uiwire.v1.UploadFileRequest;
import uiwire.v1.WaitForRequest;

/** Does the job on each line of its input, such as {@code tap stub}, and prints the ms. */
final class Driver {
  private static final String PATH = "/sdcard/Download/bench";
  private static final int CHUNK = 1 << 20;

  private final Phone phone = Phone.fromEnvironment(Uiwire.connect());
  private final String lease = phone.leaseId();
  private final UiServiceGrpc.UiServiceBlockingStub ui =
      UiServiceGrpc.newBlockingStub(phone.channel());
  private final Locator button = phone.locator("testid=next");

  public static void main(String[] arguments) throws Exception {
    var driver = new Driver();
    var content = new byte[Integer.parseInt(arguments[0])];
    for (var lines = new Scanner(System.in); lines.hasNextLine(); ) {
      String job = lines.nextLine();
      long began = System.nanoTime();
      driver.run(job, content);
      System.out.println((System.nanoTime() - began) / 1e6);
    }
  }

  private void run(String job, byte[] content) throws Exception {
    switch (job) {
      case "tap layer" -> button.tap();
      case "tap stub" -> {
        var request = ActRequest.newBuilder().setLeaseId(lease).setIdempotencyKey(newKey());
        request.getActionBuilder().getTapBuilder().setTarget(button.selector());
        ui.act(request.build());
      }
      case "expect layer" -> expect(button).toBeVisible();
      case "expect stub" -> {
        var request = WaitForRequest.newBuilder().setLeaseId(lease);
        var until = request.addUntilBuilder().setSelector(button.selector());
        until.setCondition(Condition.CONDITION_VISIBLE);
        ui.waitFor(request.build()).forEachRemaining(message -> {});
      }
      case "count layer" -> phone.locator("testid=buy").count();
      case "count stub" -> find("testid=buy", 1);
      case "texts layer" -> phone.locator("testid=offer").allTexts();
      case "texts stub" -> find("testid=offer", 500).getElementsList().forEach(Element::getText);
      case "screenshot layer" -> phone.screenshot();
      case "screenshot stub" ->
          ui.screenshot(ScreenshotRequest.newBuilder().setLeaseId(lease).build());
      case "write layer" -> phone.writeFile(PATH, content);
      case "write stub" -> upload(content);
      case "read layer" -> phone.readFile(PATH);
      case "read stub" -> {
        var request = DownloadFileRequest.newBuilder().setLeaseId(lease).setPath(PATH).build();
        var whole = ByteString.EMPTY;
        var pieces = FileServiceGrpc.newBlockingStub(phone.channel()).downloadFile(request);
        while (pieces.hasNext()) {
          whole = whole.concat(pieces.next().getContent());
        }
        whole.toByteArray();
      }
      default -> throw new IllegalArgumentException(job);
    }
  }

  private FindResponse find(String locator, int limit) {
    var request = FindRequest.newBuilder().setLeaseId(lease).setLimit(limit).setWhole(true);
    request.getSelectorBuilder().setLocator(locator);
    return ui.find(request.build());
  }

  private void upload(byte[] content) throws Exception {
    var call = FileServiceGrpc.newBlockingV2Stub(phone.channel()).uploadFile();
    var first = UploadFileRequest.newBuilder().setLeaseId(lease).setPath(PATH);
    first.setSha256(HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(content)));
    call.write(first.setIdempotencyKey(newKey()).build());
    for (int at = 0; at < content.length; at += CHUNK) {
      var piece = ByteString.copyFrom(content, at, Math.min(CHUNK, content.length - at));
      call.write(UploadFileRequest.newBuilder().setContent(piece).build());
    }
    call.write(UploadFileRequest.newBuilder().setLast(true).build());
    call.halfClose();
    call.read();
  }

  private static String newKey() {
    return UUID.randomUUID().toString();
  }
}
