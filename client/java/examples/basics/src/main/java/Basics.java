import com.google.protobuf.Duration;
import io.grpc.Context;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import uiwire.Uiwire;
import uiwire.v1.ActRequest;
import uiwire.v1.BatchRequest;
import uiwire.v1.Element;
import uiwire.v1.ErrorDetail;
import uiwire.v1.Expectation;
import uiwire.v1.FillAction;
import uiwire.v1.FindRequest;
import uiwire.v1.Reason;
import uiwire.v1.Selector;
import uiwire.v1.SetCheckedAction;
import uiwire.v1.Step;
import uiwire.v1.StepResult;
import uiwire.v1.UiAction;
import uiwire.v1.UiServiceGrpc;
import uiwire.v1.UiServiceGrpc.UiServiceBlockingStub;
import uiwire.v1.WaitForRequest;
import uiwire.v1.WaitResult;

/**
 * Finds, waits, runs a batch, handles a timeout and cancels a wait, on the simulator's login
 * screen.
 */
public final class Basics {
  // The button says "Sign in", so this never matches.
  private static final Selector MISSPELT = Selector.newBuilder().setText("Sign In").build();

  private Basics() {}

  public static void main(String[] args) {
    ManagedChannel channel = Uiwire.connect();
    try {
      UiServiceBlockingStub ui = UiServiceGrpc.newBlockingStub(channel);
      find(ui);
      followAWait(ui);
      runABatch(ui);
      handleATimeout(ui);
      cancelAWait(ui);
    } finally {
      channel.shutdownNow();
    }
  }

  private static void find(UiServiceBlockingStub ui) {
    var request = FindRequest.newBuilder().setSelector(Selector.newBuilder().setText("Sign in"));
    Element button = Uiwire.requireWhole(ui.find(request.build())).getElements(0);
    System.out.printf(
        "found: %s at %d,%d%n",
        button.getText(), button.getBounds().getCenterX(), button.getBounds().getCenterY());
  }

  private static void followAWait(UiServiceBlockingStub ui) {
    WaitResult result =
        Uiwire.waitFor(
            ui,
            until(Selector.newBuilder().setResourceId("title").build(), 10),
            progress ->
                System.out.printf(
                    "progress: poll %d: %s%n", progress.getPollCount(), progress.getObserved()));
    System.out.println("waited: " + result.getElements(0).getText());
  }

  private static void runABatch(UiServiceBlockingStub ui) {
    var fill =
        FillAction.newBuilder()
            .setTarget(Selector.newBuilder().setLocator("testid=email"))
            .setText("ada@example.com");
    var check =
        SetCheckedAction.newBuilder()
            .setTarget(Selector.newBuilder().setLocator("text=Remember me"))
            .setChecked(true);
    var batch =
        BatchRequest.newBuilder()
            .addSteps(act(UiAction.newBuilder().setFill(fill)))
            .addSteps(act(UiAction.newBuilder().setSetChecked(check)));
    for (StepResult step : ui.batch(batch.build()).getResultsList()) {
      System.out.printf("step %d: %s%n", step.getNumber(), step.getSummary());
    }
  }

  private static void handleATimeout(UiServiceBlockingStub ui) {
    try {
      Uiwire.waitFor(ui, until(MISSPELT, 1));
    } catch (StatusRuntimeException failure) {
      ErrorDetail detail =
          Uiwire.errorDetail(failure)
              .filter(it -> it.getReason() == Reason.REASON_TIMEOUT)
              .orElseThrow(() -> failure);
      System.out.printf(
          "failed: %s, %s%n",
          detail.getReason().name().replace("REASON_", ""),
          detail.getRetryable() ? "retryable" : "not retryable");
      System.out.println("the screen showed: " + detail.getDetailsOrThrow("observed"));
    }
  }

  private static void cancelAWait(UiServiceBlockingStub ui) {
    try (Context.CancellableContext waiting = Context.current().withCancellation()) {
      waiting.run(() -> Uiwire.waitFor(ui, until(MISSPELT, 60), progress -> waiting.cancel(null)));
    } catch (StatusRuntimeException failure) {
      if (failure.getStatus().getCode() != Status.Code.CANCELLED) {
        throw failure;
      }
      System.out.println("cancelled a wait");
    }
  }

  private static WaitForRequest until(Selector selector, int seconds) {
    return WaitForRequest.newBuilder()
        .addUntil(Expectation.newBuilder().setSelector(selector))
        .setTimeout(Duration.newBuilder().setSeconds(seconds))
        .build();
  }

  private static Step act(UiAction.Builder action) {
    return Step.newBuilder().setAct(ActRequest.newBuilder().setAction(action)).build();
  }
}
