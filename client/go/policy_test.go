package uiwire_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"uiwire"
	pb "uiwire/uiwirev1"
)

// withFakeService runs a test on a fake clock. Its unary calls go to answer.
func withFakeService(t *testing.T, answer func(reply any) error, test func(*testing.T, *grpc.ClientConn)) {
	conn := must(uiwire.Connect(uiwire.WithAddress("unix:"+t.TempDir()+"/absent"), uiwire.WithDialOptions(grpc.WithUnaryInterceptor(
		func(_ context.Context, _ string, _, reply any, _ *grpc.ClientConn, _ grpc.UnaryInvoker, _ ...grpc.CallOption) error {
			return answer(reply)
		}))))
	defer conn.Close()
	synctest.Test(t, func(t *testing.T) { test(t, conn) })
}

func TestWhenACallGivesUp(t *testing.T) {
	failure := func(detail *pb.ErrorDetail) error {
		return must(status.New(codes.Unavailable, "").WithDetails(detail)).Err()
	}
	policy := &pb.RetryPolicy{Delay: seconds(1), Limit: seconds(3)}
	broken := status.Error(codes.Unavailable, "")
	offline := failure(&pb.ErrorDetail{Reason: pb.Reason_REASON_DEVICE_OFFLINE, Retry: policy})
	unlisted := failure(&pb.ErrorDetail{Reason: pb.Reason_REASON_TIMEOUT, Retry: policy, Replayed: true})
	type try struct {
		openSeconds time.Duration
		err         error
	}
	for name, c := range map[string]struct {
		tries     []try // The last one repeats.
		givesUpAt float64
	}{
		"no policy":                {[]try{{0, failure(&pb.ErrorDetail{Reason: pb.Reason_REASON_SHUTTING_DOWN})}}, 0},
		"a policy, for any reason": {[]try{{0, unlisted}}, 3},
		"unavailable":              {[]try{{0, broken}}, 60},
		"cancelled":                {[]try{{0, status.Error(codes.Canceled, "")}}, 60},
		"unknown":                  {[]try{{0, status.Error(codes.Unknown, "")}}, 60},
		"another code":             {[]try{{0, status.Error(codes.DeadlineExceeded, "")}}, 0},
		"not from gRPC":            {[]try{{0, errors.New("no such file")}}, 0},
		"reasons are timed apart":  {[]try{{0, unlisted}, {0, unlisted}, {0, offline}}, 5},
		"a second restart":         {[]try{{0, broken}, {100, broken}, {0, broken}}, 160.2},
		"5 s starts anew":          {[]try{{0, offline}, {5, offline}, {0, offline}}, 9},
		"4 s does not":             {[]try{{0, offline}, {4, offline}}, 5},
		"every try hangs":          {[]try{{20, broken}}, 161.4},
	} {
		t.Run(name, func(t *testing.T) {
			made := 0
			withFakeService(t, func(any) error {
				next := c.tries[min(made, len(c.tries)-1)]
				made++
				time.Sleep(next.openSeconds * time.Second)
				return next.err
			}, func(t *testing.T, conn *grpc.ClientConn) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
				defer cancel()
				began := time.Now()
				_, err := uiwire.Phone{Conn: conn}.Act(ctx, tap("text=OK"))
				if took := time.Since(began).Seconds(); err == nil || took != c.givesUpAt {
					t.Errorf("got %v after %v s, want a failure after %v s", err, took, c.givesUpAt)
				}
			})
		})
	}
}

func TestALeaseIsRenewedEveryQuarterOfItsTTL(t *testing.T) {
	var began time.Time
	var renewals []float64
	withFakeService(t, func(reply any) error {
		switch reply := reply.(type) {
		case *pb.AcquireLeaseResponse:
			began, reply.Leases = time.Now(), []*pb.Lease{{Ttl: seconds(6)}}
		case *pb.RenewLeaseResponse:
			renewals = append(renewals, time.Since(began).Seconds())
		}
		return nil
	}, func(t *testing.T, conn *grpc.ClientConn) {
		lease := must(uiwire.AcquireLeases(t.Context(), conn, nil))[0]
		time.Sleep(7 * time.Second)
		lease.Release(t.Context())
	})
	if want := []float64{1.5, 3, 4.5, 6}; !slices.Equal(renewals, want) {
		t.Errorf("renewed at %v, want %v", renewals, want)
	}
}
