package uiwire;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import uiwire.v1.Artifact;
import uiwire.v1.StartRecordingRequest;
import uiwire.v1.StopRecordingRequest;
import uiwire.v1.StopRecordingResponse;
import uiwire.v1.TaskServiceGrpc;

/** Films a phone's screen, and fetches the film. */
final class Recordings {
  private Recordings() {}

  static void start(Calls calls, StartRecordingRequest.Builder request) {
    request
        .setSerial(calls.target.serial)
        .setLeaseId(calls.target.leaseId)
        .putAllLabels(calls.labels)
        .setIdempotencyKey(Calls.newKey());
    Retry.call(calls.target.devices(), devices -> devices.startRecording(request.build()));
    calls.target.recording = true;
  }

  static StopRecordingResponse stop(Calls calls) {
    var request =
        StopRecordingRequest.newBuilder()
            .setSerial(calls.target.serial)
            .setLeaseId(calls.target.leaseId)
            .putAllLabels(calls.labels)
            .setIdempotencyKey(Calls.newKey())
            .build();
    calls.target.recording = false;
    return Retry.call(calls.target.devices(), devices -> devices.stopRecording(request));
  }

  static List<Path> save(Calls calls, StopRecordingResponse film, Path first) throws IOException {
    Files.createDirectories(first.toAbsolutePath().getParent());
    var tasks = TaskServiceGrpc.newBlockingStub(calls.target.channel());
    var files = new ArrayList<Path>();
    for (Artifact part : film.getArtifactsList()) {
      String suffix = files.isEmpty() ? "" : "-" + (files.size() + 1);
      Path file =
          first.resolveSibling(
              first.getFileName().toString().replaceFirst("(\\.[^.]*)?$", suffix + "$1"));
      try (OutputStream out = Files.newOutputStream(file)) {
        EvidenceFiles.download(tasks, film.getTaskId(), part.getName()).writeTo(out);
      }
      files.add(file);
    }
    return files;
  }
}
