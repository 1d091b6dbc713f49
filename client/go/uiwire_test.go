package uiwire_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"uiwire"
	pb "uiwire/uiwirev1"
)

var findButton = &pb.FindRequest{Selector: &pb.Selector{Text: new("Sign in")}}

func neverMet(timeout time.Duration) *pb.WaitForRequest {
	return &pb.WaitForRequest{
		Until:   []*pb.Expectation{{Selector: &pb.Selector{Text: new("Sign In")}}},
		Timeout: durationpb.New(timeout),
	}
}

func connect(t *testing.T, options ...uiwire.Option) pb.UiServiceClient {
	t.Helper()
	conn, err := uiwire.Connect(options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return pb.NewUiServiceClient(conn)
}

// service returns the real service, which allows one open call.
func service(t *testing.T) pb.UiServiceClient {
	t.Helper()
	if os.Getenv("SIM_ADB_PORT") == "" {
		t.Skip("needs the service and the simulator: run ./dev clients go")
	}
	ui := connect(t)
	awaitNoOpenCall(t, ui)
	return ui
}

// awaitNoOpenCall asks until it is let in, since nothing acknowledges a cancel.
func awaitNoOpenCall(t *testing.T, ui pb.UiServiceClient) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	for {
		_, err := ui.Find(ctx, findButton)
		if err == nil {
			return
		}
		if uiwire.ErrorDetail(err).GetReason() != pb.Reason_REASON_OVERLOADED {
			t.Fatalf("the service never took another call: %v", err)
		}
	}
}

func TestTimeoutCarriesItsDetail(t *testing.T) {
	_, err := uiwire.WaitFor(t.Context(), service(t), neverMet(time.Second), nil)
	if status.Code(err) != codes.DeadlineExceeded {
		t.Fatalf("got %v, want DeadlineExceeded", err)
	}
	detail := uiwire.ErrorDetail(fmt.Errorf("wrapped: %w", err))
	if detail.GetReason() != pb.Reason_REASON_TIMEOUT || !detail.Retryable ||
		!strings.Contains(detail.Details["observed"], `Button "Sign in"`) {
		t.Errorf("got the detail %v", detail)
	}
}

func TestOtherErrorsHaveNoDetail(t *testing.T) {
	ui := connect(t, uiwire.WithAddress("unix:"+filepath.Join(t.TempDir(), "absent")))
	_, unreachable := ui.Find(t.Context(), findButton)
	if status.Code(unreachable) != codes.Unavailable {
		t.Fatalf("got %v, want Unavailable", unreachable)
	}
	for _, err := range []error{unreachable, os.ErrClosed, nil} {
		if detail := uiwire.ErrorDetail(err); detail != nil {
			t.Errorf("%v has the detail %v", err, detail)
		}
	}
}

func TestCancellingEndsTheWaitInTheService(t *testing.T) {
	ui := service(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var during error
	_, err := uiwire.WaitFor(ctx, ui, neverMet(2*time.Minute), func(*pb.WaitProgress) {
		if ctx.Err() == nil {
			_, during = ui.Find(ctx, findButton)
			cancel()
		}
	})
	if uiwire.ErrorDetail(during).GetReason() != pb.Reason_REASON_OVERLOADED {
		t.Errorf("during the wait got %v, want OVERLOADED", during)
	}
	if status.Code(err) != codes.Canceled {
		t.Errorf("got %v, want Canceled", err)
	}
	awaitNoOpenCall(t, ui)
}

func TestAPanickingCallbackEndsTheWaitInTheService(t *testing.T) {
	ui := service(t)
	defer func() {
		if got := recover(); got != "enough" {
			t.Errorf("recovered %v", got)
		}
		awaitNoOpenCall(t, ui)
	}()
	uiwire.WaitFor(t.Context(), ui, neverMet(2*time.Minute), func(*pb.WaitProgress) { panic("enough") })
}

func TestRequireWhole(t *testing.T) {
	ui := service(t)
	type reply interface{ GetMalformed() bool }
	for name, read := range map[string]func() (reply, error){
		"Dump": func() (reply, error) { return ui.Dump(t.Context(), &pb.DumpRequest{}) },
		"Find": func() (reply, error) { return ui.Find(t.Context(), findButton) },
	} {
		// The service tries three times, so this spoils exactly one call.
		adb := exec.Command("adb", "-P", os.Getenv("SIM_ADB_PORT"), "shell", "simctl fault cut-off 3")
		if output, err := adb.CombinedOutput(); err != nil {
			t.Fatalf("adb: %v: %s", err, output)
		}
		for _, want := range []codes.Code{codes.DataLoss, codes.OK} {
			got, err := read()
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if err := uiwire.RequireWhole(got); status.Code(err) != want {
				t.Errorf("%s: got %v, want %v", name, err, want)
			}
		}
	}
}

func TestDefaultAddress(t *testing.T) {
	t.Setenv("UIWIRE_ADDRESS", "")
	if got := uiwire.DefaultAddress(); got != "127.0.0.1:50051" {
		t.Errorf("got %q", got)
	}
}

// Over gRPC's default limit of 4 MiB.
const largeReply = 5 << 20

type largeScreen struct {
	pb.UnimplementedUiServiceServer
}

func (largeScreen) Dump(context.Context, *pb.DumpRequest) (*pb.DumpResponse, error) {
	return &pb.DumpResponse{Xml: strings.Repeat("x", largeReply)}, nil
}

func TestLargeReplyOverAUnixSocket(t *testing.T) {
	folder := t.TempDir()
	t.Chdir(folder)
	listener, err := net.Listen("unix", "socket")
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer()
	pb.RegisterUiServiceServer(server, largeScreen{})
	go server.Serve(listener)
	defer server.Stop()

	for _, path := range []string{"socket", filepath.Join(folder, "socket")} {
		t.Setenv("UIWIRE_ADDRESS", "unix:"+path)
		reply, err := connect(t).Dump(t.Context(), &pb.DumpRequest{})
		if len(reply.GetXml()) != largeReply {
			t.Errorf("%s: got %d bytes and %v", path, len(reply.GetXml()), err)
		}
	}

	limit := grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(1024))
	_, err = connect(t, uiwire.WithDialOptions(limit)).Dump(t.Context(), &pb.DumpRequest{})
	if status.Code(err) != codes.ResourceExhausted {
		t.Errorf("with the caller's own limit got %v, want ResourceExhausted", err)
	}
}
