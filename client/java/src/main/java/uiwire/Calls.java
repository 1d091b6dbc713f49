package uiwire;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import uiwire.v1.ActRequest;
import uiwire.v1.ActResponse;
import uiwire.v1.BatchRequest;
import uiwire.v1.BatchResponse;
import uiwire.v1.Condition;
import uiwire.v1.DumpRequest;
import uiwire.v1.ErrorDetail;
import uiwire.v1.Evidence;
import uiwire.v1.Expectation;
import uiwire.v1.FindRequest;
import uiwire.v1.FindResponse;
import uiwire.v1.Reason;
import uiwire.v1.ScreenshotRequest;
import uiwire.v1.ScreenshotResponse;
import uiwire.v1.Selector;
import uiwire.v1.Step;
import uiwire.v1.StepResult;
import uiwire.v1.UiAction;
import uiwire.v1.UiServiceGrpc;
import uiwire.v1.WaitForRequest;
import uiwire.v1.WaitResult;

/** How one copy of a {@link Phone} makes its calls. It is not changed once a Phone has it. */
final class Calls {
  /** Large enough that the service scales no picture and leaves out no step's reply. */
  static final int MAX_REPLY_BYTES = 256 << 20;

  private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(10);
  // The service allows a batch 10 minutes.
  private static final Duration BATCH_LIMIT = Duration.ofMinutes(11);

  final Target target;
  Map<String, String> labels = Map.of();
  Evidence evidence = Evidence.EVIDENCE_UNSPECIFIED;
  // Null leaves it to the service.
  Duration timeout;
  boolean devtools;
  Snapshots snapshots = Snapshots.withoutFramework();
  Consumer<String> warn = Calls::log;
  Runnable onCloseCall = () -> {};
  List<CrashWatch> watches = List.of();

  Calls(Target target) {
    this.target = target;
  }

  static String newKey() {
    return UUID.randomUUID().toString();
  }

  Calls with(Consumer<Calls> change) {
    var copy = new Calls(target);
    copy.labels = labels;
    copy.evidence = evidence;
    copy.timeout = timeout;
    copy.devtools = devtools;
    copy.snapshots = snapshots;
    copy.warn = warn;
    copy.onCloseCall = onCloseCall;
    copy.watches = watches;
    change.accept(copy);
    return copy;
  }

  Duration timeoutOrDefault() {
    return timeout == null ? DEFAULT_TIMEOUT : timeout;
  }

  ActResponse act(Consumer<UiAction.Builder> fill) {
    var request =
        ActRequest.newBuilder()
            .setSerial(target.serial)
            .setLeaseId(target.leaseId)
            .putAllLabels(labels)
            .setEvidence(evidence)
            .setDevtools(devtools)
            .setIdempotencyKey(newKey());
    fill.accept(request.getActionBuilder());
    if (timeout != null) {
      request.setReadyTimeout(Durations.toProto(timeout));
    }
    watches.forEach(CrashWatch::sending);
    var reply = Retry.call(ui(), ui -> target.lastAction.time(() -> ui.act(request.build())));
    watches.forEach(watch -> watch.done(request.getAction()));
    passOn(reply);
    return reply;
  }

  /** For an action that looks before each swipe, and so can begin again after a restart. */
  ActResponse scroll(Consumer<UiAction.Builder> fill) {
    try {
      return act(fill);
    } catch (PhoneError failure) {
      ErrorDetail detail = failure.detail();
      if (detail.getReason() != Reason.REASON_OUTCOME_UNKNOWN || !detail.getReplayed()) {
        throw failure;
      }
      return act(fill);
    }
  }

  WaitForRequest.Builder waitRequest() {
    return WaitForRequest.newBuilder()
        .setSerial(target.serial)
        .setLeaseId(target.leaseId)
        .putAllLabels(labels)
        .setEvidence(evidence);
  }

  /** Straight after an action, a capture that the action took may answer. */
  void expect(Expectation until) {
    var request = waitRequest();
    // An older capture would count a change, or a stillness, from before now.
    if (until.getCondition() != Condition.CONDITION_IDLE) {
      target.lastAction.age().map(Durations::toProto).ifPresent(request::setMaxAge);
    }
    waitFor(request, until);
  }

  WaitResult waitFor(Expectation... until) {
    return waitFor(waitRequest(), until);
  }

  private WaitResult waitFor(WaitForRequest.Builder request, Expectation... until) {
    request.setDevtools(devtools).addAllUntil(List.of(until));
    if (timeout != null) {
      request.setTimeout(Durations.toProto(timeout));
    }
    var reply = Retry.call(ui(), ui -> Uiwire.waitFor(ui, request.build()));
    passOn(reply);
    return reply;
  }

  /** Searches a whole screen. The reply may be truncated. */
  FindResponse find(Selector selector, int limit) {
    var request =
        FindRequest.newBuilder()
            .setSerial(target.serial)
            .setLeaseId(target.leaseId)
            .setDevtools(devtools)
            .setSelector(selector)
            .setWhole(true)
            .setLimit(limit)
            .setMaxReplyBytes(MAX_REPLY_BYTES)
            .setTimeout(Durations.toProto(timeoutOrDefault()))
            .build();
    var reply = Retry.call(ui(), ui -> Uiwire.requireWhole(ui.find(request)));
    passOn(reply);
    return reply;
  }

  ScreenshotResponse screenshot(ScreenshotRequest options) {
    var request =
        options.toBuilder()
            .setSerial(target.serial)
            .setLeaseId(target.leaseId)
            .setDevtools(devtools)
            .setMaxReplyBytes(MAX_REPLY_BYTES)
            .build();
    return Retry.call(ui(), ui -> ui.screenshot(request));
  }

  String dump() {
    var request =
        DumpRequest.newBuilder()
            .setSerial(target.serial)
            .setLeaseId(target.leaseId)
            .setDevtools(devtools)
            .build();
    return Retry.call(ui(), ui -> Uiwire.requireWhole(ui.dump(request))).getXml();
  }

  BatchResponse batch(BatchRequest.Builder request) {
    request
        .setSerial(target.serial)
        .setLeaseId(target.leaseId)
        .putAllLabels(labels)
        .setEvidence(evidence)
        .setMaxReplyBytes(MAX_REPLY_BYTES)
        .setIdempotencyKey(newKey());
    if (devtools) {
      request.getStepsBuilderList().forEach(Calls::useDevtools);
    }
    List<UiAction> actions =
        request.getStepsList().stream()
            .filter(Step::hasAct)
            .map(step -> step.getAct().getAction())
            .toList();
    if (!actions.isEmpty()) {
      watches.forEach(CrashWatch::sending);
    }
    var reply = Retry.call(ui(), BATCH_LIMIT, ui -> ui.batch(request.build()));
    watches.forEach(watch -> actions.forEach(watch::done));
    for (StepResult step : reply.getResultsList()) {
      passOn(step.getAct());
      passOn(step.getWaitFor());
      passOn(step.getFind());
    }
    return reply;
  }

  void warnOf(List<String> unverified, String summary) {
    if (!unverified.isEmpty()) {
      warn.accept("Not verified: " + String.join(", ", unverified) + " (" + summary + ")");
    }
  }

  private void passOn(ActResponse reply) {
    if (reply.getCloseCall()) {
      onCloseCall.run();
    }
    warnOf(reply.getUnverifiedList(), reply.getSummary());
  }

  private void passOn(WaitResult reply) {
    if (reply.getCloseCall()) {
      onCloseCall.run();
    }
    warnOf(reply.getUnverifiedList(), reply.getSummary());
  }

  private void passOn(FindResponse reply) {
    warnOf(reply.getUnverifiedList(), "found " + reply.getMatchCount());
  }

  private UiServiceGrpc.UiServiceBlockingStub ui() {
    return UiServiceGrpc.newBlockingStub(target.channel());
  }

  private static void useDevtools(Step.Builder step) {
    switch (step.getKindCase()) {
      case ACT -> step.getActBuilder().setDevtools(true);
      case DUMP -> step.getDumpBuilder().setDevtools(true);
      case FIND -> step.getFindBuilder().setDevtools(true);
      case MAP -> step.getMapBuilder().setDevtools(true);
      case SCREENSHOT -> step.getScreenshotBuilder().setDevtools(true);
      case WAIT_FOR -> step.getWaitForBuilder().setDevtools(true);
      default -> {}
    }
  }

  private static void log(String warning) {
    System.getLogger("uiwire").log(System.Logger.Level.WARNING, warning);
  }
}
