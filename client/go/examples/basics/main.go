// Basics finds, waits, runs a batch, handles a timeout and cancels a wait, on
// the simulator's login screen.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"uiwire"
	pb "uiwire/uiwirev1"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	conn, err := uiwire.Connect()
	if err != nil {
		return err
	}
	defer conn.Close()
	ui := pb.NewUiServiceClient(conn)

	found, err := ui.Find(ctx, &pb.FindRequest{Selector: &pb.Selector{Text: new("Sign in")}})
	if err != nil {
		return err
	}
	if err := uiwire.RequireWhole(found); err != nil {
		return err
	}
	if len(found.Elements) == 0 {
		return errors.New("the phone is not at the login screen")
	}
	button := found.Elements[0]
	fmt.Printf("found: %s at %d,%d\n", button.Text, button.Bounds.GetCenterX(), button.Bounds.GetCenterY())

	title := until(&pb.Selector{ResourceId: new("title")}, 10*time.Second)
	waited, err := uiwire.WaitFor(ctx, ui, title, func(progress *pb.WaitProgress) {
		fmt.Printf("progress: poll %d: %s\n", progress.PollCount, progress.Observed)
	})
	if err != nil {
		return err
	}
	fmt.Println("waited:", waited.Elements[0].Text)

	batch, err := ui.Batch(ctx, &pb.BatchRequest{Steps: []*pb.Step{
		act(&pb.UiAction{Kind: &pb.UiAction_Fill{Fill: &pb.FillAction{
			Target: &pb.Selector{Locator: new("testid=email")},
			Text:   new("ada@example.com"),
		}}}),
		act(&pb.UiAction{Kind: &pb.UiAction_SetChecked{SetChecked: &pb.SetCheckedAction{
			Target:  &pb.Selector{Locator: new("text=Remember me")},
			Checked: new(true),
		}}}),
	}})
	if err != nil {
		return err
	}
	for _, step := range batch.Results {
		fmt.Printf("step %d: %s\n", step.Number, step.Summary)
	}

	// The button says "Sign in", so this never matches.
	misspelt := &pb.Selector{Text: new("Sign In")}
	_, err = uiwire.WaitFor(ctx, ui, until(misspelt, time.Second), nil)
	detail := uiwire.ErrorDetail(err)
	if detail.GetReason() != pb.Reason_REASON_TIMEOUT {
		return fmt.Errorf("expected a timeout, got: %v", err)
	}
	retry := "not retryable"
	if detail.Retryable {
		retry = "retryable"
	}
	fmt.Printf("failed: %s, %s\n", strings.TrimPrefix(detail.Reason.String(), "REASON_"), retry)
	fmt.Println("the screen showed:", detail.Details["observed"])

	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	_, err = uiwire.WaitFor(waiting, ui, until(misspelt, time.Minute), func(*pb.WaitProgress) { cancel() })
	if status.Code(err) != codes.Canceled {
		return fmt.Errorf("expected a cancelled wait, got: %v", err)
	}
	fmt.Println("cancelled a wait")
	return nil
}

func until(selector *pb.Selector, timeout time.Duration) *pb.WaitForRequest {
	return &pb.WaitForRequest{
		Until:   []*pb.Expectation{{Selector: selector}},
		Timeout: durationpb.New(timeout),
	}
}

func act(action *pb.UiAction) *pb.Step {
	return &pb.Step{Kind: &pb.Step_Act{Act: &pb.ActRequest{Action: action}}}
}
