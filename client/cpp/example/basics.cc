// Finds, waits, runs a batch, catches a timeout and cancels, on the demo app.

#include <uiwire/client.h>

#include <cstdlib>
#include <iostream>

namespace v1 = uiwire::v1;

namespace {

void Require(const grpc::Status& status) {
  if (status.ok()) return;
  std::cerr << status.error_message() << "\n";
  std::exit(1);
}

void FindButton(v1::UiService::Stub& ui) {
  v1::FindRequest request;
  request.mutable_selector()->set_text("Sign in");
  grpc::ClientContext context;
  v1::FindResponse found;
  Require(ui.Find(&context, request, &found));
  Require(uiwire::RequireWhole(found));
  for (const v1::Element& element : found.elements()) {
    std::cout << "found: " << element.text() << " at "
              << element.bounds().center_x() << ","
              << element.bounds().center_y() << "\n";
  }
}

void WaitForTitle(v1::UiService::Stub& ui) {
  v1::WaitForRequest request;
  request.add_until()->mutable_selector()->set_resource_id("title");
  grpc::ClientContext context;
  v1::WaitResult result;
  Require(uiwire::WaitFor(
      ui, &context, request, &result, [](const v1::WaitProgress& progress) {
        std::cout << "progress: poll " << progress.poll_count() << ": "
                  << progress.observed() << "\n";
      }));
  std::cout << "waited: " << result.elements(0).text() << "\n";
}

void FillForm(v1::UiService::Stub& ui) {
  v1::BatchRequest request;
  auto* fill =
      request.add_steps()->mutable_act()->mutable_action()->mutable_fill();
  fill->mutable_target()->set_locator("testid=email");
  fill->set_text("ada@example.com");
  auto* check = request.add_steps()
                    ->mutable_act()
                    ->mutable_action()
                    ->mutable_set_checked();
  check->mutable_target()->set_locator("text=Remember me");
  check->set_checked(true);
  grpc::ClientContext context;
  v1::BatchResponse batch;
  Require(ui.Batch(&context, request, &batch));
  for (const v1::StepResult& step : batch.results()) {
    std::cout << "step " << step.number() << ": " << step.summary() << "\n";
  }
}

void WaitInVain(v1::UiService::Stub& ui) {
  v1::WaitForRequest request;
  request.add_until()->mutable_selector()->set_text("Sign In");
  request.mutable_timeout()->set_seconds(1);
  v1::WaitResult result;
  grpc::ClientContext brief;
  const auto detail =
      uiwire::GetErrorDetail(uiwire::WaitFor(ui, &brief, request, &result));
  if (detail && detail->reason() == v1::REASON_TIMEOUT) {
    std::cout << "failed: TIMEOUT" << (detail->retryable() ? ", retryable" : "")
              << "\nthe screen showed: " << detail->details().at("observed")
              << "\n";
  }

  request.mutable_timeout()->set_seconds(120);
  grpc::ClientContext patient;
  const grpc::Status status =
      uiwire::WaitFor(ui, &patient, request, &result,
                      [&](const v1::WaitProgress&) { patient.TryCancel(); });
  if (status.error_code() == grpc::StatusCode::CANCELLED)
    std::cout << "cancelled a wait\n";
}

}  // namespace

int main() {
  v1::UiService::Stub ui(uiwire::Connect().value());
  FindButton(ui);
  WaitForTitle(ui);
  FillForm(ui);
  WaitInVain(ui);
}
