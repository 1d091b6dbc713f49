package uiwire;

import com.google.protobuf.ByteString;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.stub.BlockingClientCall;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import uiwire.v1.DownloadFileRequest;
import uiwire.v1.FileInfo;
import uiwire.v1.FileServiceGrpc;
import uiwire.v1.ListFilesRequest;
import uiwire.v1.UploadFileRequest;
import uiwire.v1.UploadFileResponse;

/** Reads, writes and lists files on a phone. It streams, so that no message limits their size. */
final class PhoneFiles {
  private static final int PIECE_BYTES = 1 << 20;
  // The service allows a transfer 10 minutes.
  private static final Duration LIMIT = Duration.ofMinutes(11);

  private PhoneFiles() {}

  static byte[] read(Calls calls, String path) {
    var request =
        DownloadFileRequest.newBuilder()
            .setSerial(calls.target.serial)
            .setLeaseId(calls.target.leaseId)
            .setPath(path)
            .build();
    return Retry.call(
        FileServiceGrpc.newBlockingStub(calls.target.channel()),
        LIMIT,
        files -> {
          ByteString content = ByteString.EMPTY;
          for (var pieces = files.downloadFile(request); pieces.hasNext(); ) {
            content = content.concat(pieces.next().getContent());
          }
          return content.toByteArray();
        });
  }

  static UploadFileResponse write(Calls calls, String path, byte[] content) {
    var first =
        UploadFileRequest.newBuilder()
            .setSerial(calls.target.serial)
            .setLeaseId(calls.target.leaseId)
            .setPath(path)
            .putAllLabels(calls.labels)
            .setIdempotencyKey(Calls.newKey())
            .setSha256(HexFormat.of().formatHex(AppUpload.newSha256().digest(content)))
            .build();
    var stub = FileServiceGrpc.newBlockingV2Stub(calls.target.channel());
    var reply = Retry.call(stub, LIMIT, files -> upload(files.uploadFile(), first, content));
    calls.warnOf(reply.getUnverifiedList(), reply.getSummary());
    return reply;
  }

  static List<FileInfo> list(Calls calls, String folder) {
    var request =
        ListFilesRequest.newBuilder()
            .setSerial(calls.target.serial)
            .setLeaseId(calls.target.leaseId)
            .setPath(folder)
            .setPageSize(1000);
    var stub = FileServiceGrpc.newBlockingStub(calls.target.channel());
    var all = new ArrayList<FileInfo>();
    do {
      var page = Retry.call(stub, files -> files.listFiles(request.build()));
      all.addAll(page.getFilesList());
      request.setPageToken(page.getNextPageToken());
    } while (!request.getPageToken().isEmpty());
    return all;
  }

  private static UploadFileResponse upload(
      BlockingClientCall<UploadFileRequest, UploadFileResponse> call,
      UploadFileRequest first,
      byte[] content) {
    try {
      var message = first.toBuilder();
      int sent = 0;
      boolean open;
      // It stops early if the service has answered, as it does when it knows the key.
      do {
        int size = Math.min(PIECE_BYTES, content.length - sent);
        message.setContent(ByteString.copyFrom(content, sent, size));
        sent += size;
        open = call.write(message.setLast(sent == content.length).build());
        message.clear();
      } while (open && sent < content.length);
      if (open) {
        call.halfClose();
      }
      UploadFileResponse reply = call.read();
      if (reply == null) {
        throw Status.INTERNAL
            .withDescription("the write ended without a reply")
            .asRuntimeException();
      }
      return reply;
    } catch (StatusException failure) {
      throw failure.getStatus().asRuntimeException(failure.getTrailers());
    } catch (InterruptedException interrupted) {
      call.cancel("interrupted", interrupted);
      Thread.currentThread().interrupt();
      throw Status.CANCELLED.withDescription("the write was interrupted").asRuntimeException();
    }
  }
}
