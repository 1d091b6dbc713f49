// Package uiwire adds what the generated stubs lack. Make calls with the stubs
// themselves, in package [uiwire/uiwirev1]:
//
//	conn, err := uiwire.Connect()
//	...
//	ui := uiwirev1.NewUiServiceClient(conn)
//
// [Phone], [AcquireLeases], [WatchDevices] and [WatchTasks] carry on across a
// restart of the service.
package uiwire

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"strconv"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"

	"uiwire/uiwirev1"
)

// DefaultAddress returns UIWIRE_ADDRESS, or else 127.0.0.1:50051.
func DefaultAddress() string {
	return cmp.Or(os.Getenv("UIWIRE_ADDRESS"), "127.0.0.1:50051")
}

// An Option changes how [Connect] connects.
type Option func(*settings)

type settings struct {
	address     string
	credentials Credentials
	dialOptions []grpc.DialOption
}

// WithAddress names the service, as HOST:PORT, http://HOST:PORT,
// https://HOST:PORT or unix:PATH. Empty means [DefaultAddress].
func WithAddress(address string) Option {
	return func(s *settings) { s.address = address }
}

// WithCredentials replaces [CredentialsFromEnvironment], which is the default.
func WithCredentials(credentials Credentials) Option {
	return func(s *settings) { s.credentials = credentials }
}

// WithDialOptions passes options to gRPC. They override those of [Connect].
func WithDialOptions(options ...grpc.DialOption) Option {
	return func(s *settings) { s.dialOptions = append(s.dialOptions, options...) }
}

// Connect returns a connection for any of the stubs, which the caller closes.
// It connects on the first call, but reads the credentials' files and refuses
// bad settings now.
func Connect(options ...Option) (*grpc.ClientConn, error) {
	s := settings{credentials: CredentialsFromEnvironment()}
	for _, option := range options {
		option(&s)
	}
	address, err := parseAddress(cmp.Or(s.address, DefaultAddress()))
	if err != nil {
		return nil, err
	}
	dial, err := s.credentials.dialOptions(address)
	if err != nil {
		return nil, err
	}
	patience, err := keepaliveFromEnvironment()
	if err != nil {
		return nil, err
	}
	if address.onThisHost {
		dial = append(dial, grpc.WithNoProxy())
	}
	// Each request's max_reply_bytes is the limit.
	dial = append(dial, grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)))
	// gRPC's own pauses grow to two minutes, which would outlast a lease.
	pauses := backoff.DefaultConfig
	pauses.BaseDelay, pauses.MaxDelay = retryPause, 500*time.Millisecond
	dial = append(dial,
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: pauses, MinConnectTimeout: patience}),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: patience, Timeout: patience}))
	return grpc.NewClient(address.target, append(dial, s.dialOptions...)...)
}

func keepaliveFromEnvironment() (time.Duration, error) {
	seconds, err := strconv.Atoi(cmp.Or(os.Getenv("UIWIRE_KEEPALIVE"), "20"))
	if err != nil || seconds < 1 || seconds > 3600 {
		return 0, errors.New("UIWIRE_KEEPALIVE is a whole number of seconds, from 1 to 3600")
	}
	return time.Duration(seconds) * time.Second, nil
}

// ErrorDetail returns the detail of a failed call, even from a wrapped error.
// It is nil when the failure did not come from the service, as when that cannot
// be reached. The getters accept nil, so ErrorDetail(err).GetReason() is safe.
func ErrorDetail(err error) *uiwirev1.ErrorDetail {
	for _, detail := range status.Convert(err).Details() {
		if detail, ok := detail.(*uiwirev1.ErrorDetail); ok {
			return detail
		}
	}
	return nil
}

// WaitFor follows a wait to its end, calling onProgress, which may be nil, on
// this goroutine. Cancelling ctx ends the wait in the service too.
func WaitFor(
	ctx context.Context,
	ui uiwirev1.UiServiceClient,
	request *uiwirev1.WaitForRequest,
	onProgress func(*uiwirev1.WaitProgress),
	options ...grpc.CallOption,
) (*uiwirev1.WaitResult, error) {
	// Ends the wait if onProgress never returns, as after a panic or t.Fatal.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := ui.WaitFor(ctx, request, options...)
	if err != nil {
		return nil, err
	}
	var result *uiwirev1.WaitResult
	for {
		message, err := stream.Recv()
		switch {
		case err == io.EOF && result != nil:
			return result, nil
		case err == io.EOF:
			return nil, status.Error(codes.Internal, "the wait ended without a result")
		case err != nil:
			return nil, err
		case message.GetResult() != nil:
			result = message.GetResult()
		case message.GetProgress() != nil && onProgress != nil:
			onProgress(message.GetProgress())
		}
	}
}

// RequireWhole returns a DataLoss error if a Dump or Find reply is malformed,
// since its zero nodes say nothing about the screen.
func RequireWhole(reply interface{ GetMalformed() bool }) error {
	if reply.GetMalformed() {
		return status.Error(codes.DataLoss, "the device's dump was cut off, so nothing was read")
	}
	return nil
}
