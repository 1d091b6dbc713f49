package uiwire

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"uiwire/uiwirev1"
)

// A Phone makes calls on one device, and retries them across a restart of the
// service. Its methods leave the caller's request unchanged.
type Phone struct {
	Conn *grpc.ClientConn
	// These are used for a request that sets neither.
	Serial, LeaseID string
}

// PhoneFromEnvironment returns the phone that ANDROID_SERIAL and UIWIRE_LEASE_ID
// name, as `uiwire lease run` sets them. With neither, it is the only device.
func PhoneFromEnvironment(conn *grpc.ClientConn) Phone {
	return Phone{Conn: conn, Serial: os.Getenv("ANDROID_SERIAL"), LeaseID: os.Getenv("UIWIRE_LEASE_ID")}
}

func (p Phone) setDevice(serial, leaseID *string) {
	if *serial == "" && *leaseID == "" {
		*serial, *leaseID = p.Serial, p.LeaseID
	}
}

// Act runs an action at most once, under the request's key or else a new one.
// If the service died while sending the input, it fails with OUTCOME_UNKNOWN.
// A keyed action goes on in the service when ctx is cancelled.
func (p Phone) Act(ctx context.Context, request *uiwirev1.ActRequest) (*uiwirev1.ActResponse, error) {
	request = proto.CloneOf(request)
	p.setDevice(&request.Serial, &request.LeaseId)
	request.IdempotencyKey = cmp.Or(request.IdempotencyKey, rand.Text())
	return retry(ctx, p.Conn, func() (*uiwirev1.ActResponse, error) {
		return uiwirev1.NewUiServiceClient(p.Conn).Act(ctx, request)
	})
}

// Batch runs a batch as [Phone.Act] runs an action. If the service died between
// its first input and its end, it fails with OUTCOME_UNKNOWN.
func (p Phone) Batch(ctx context.Context, request *uiwirev1.BatchRequest) (*uiwirev1.BatchResponse, error) {
	request = proto.CloneOf(request)
	p.setDevice(&request.Serial, &request.LeaseId)
	request.IdempotencyKey = cmp.Or(request.IdempotencyKey, rand.Text())
	return retry(ctx, p.Conn, func() (*uiwirev1.BatchResponse, error) {
		return uiwirev1.NewUiServiceClient(p.Conn).Batch(ctx, request)
	})
}

// WaitFor is [WaitFor], begun again after a restart with what is left of its
// timeout. The time that the service was away does not count.
func (p Phone) WaitFor(
	ctx context.Context,
	request *uiwirev1.WaitForRequest,
	onProgress func(*uiwirev1.WaitProgress),
) (*uiwirev1.WaitResult, error) {
	request = proto.CloneOf(request)
	p.setDevice(&request.Serial, &request.LeaseId)
	left := 10 * time.Second // The service's default.
	if request.Timeout != nil {
		left = request.Timeout.AsDuration()
	}
	// Enough for a driver to start again and read the screen.
	least := min(left, 5*time.Second)
	return retry(ctx, p.Conn, func() (*uiwirev1.WaitResult, error) {
		began := time.Now()
		result, err := WaitFor(ctx, uiwirev1.NewUiServiceClient(p.Conn), request, onProgress)
		left -= time.Since(began)
		request.Timeout = durationpb.New(max(left, least))
		return result, err
	})
}
