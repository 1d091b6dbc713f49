package uiwire

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/status"

	"uiwire/uiwirev1"
)

const (
	retryPause      = 200 * time.Millisecond
	servicePatience = time.Minute      // For a service that is restarting.
	devicePatience  = 10 * time.Second // For it to find its devices, or have room.
)

// patience returns how long to go on trying after err. Zero means that err is
// the answer.
func patience(conn *grpc.ClientConn, err error) time.Duration {
	detail := ErrorDetail(err)
	// A key's outcome is final, and a connection that was closed stays closed.
	if detail.GetReplayed() || conn.GetState() == connectivity.Shutdown {
		return 0
	}
	switch detail.GetReason() {
	case uiwirev1.Reason_REASON_UNSPECIFIED:
		if code := status.Code(err); code == codes.Unavailable || code == codes.Canceled {
			return servicePatience
		}
	case uiwirev1.Reason_REASON_SHUTTING_DOWN, uiwirev1.Reason_REASON_NODE_UNAVAILABLE:
		return servicePatience
	case uiwirev1.Reason_REASON_OVERLOADED, uiwirev1.Reason_REASON_ADB_UNAVAILABLE,
		uiwirev1.Reason_REASON_DEVICE_OFFLINE, uiwirev1.Reason_REASON_DEVICE_NOT_FOUND:
		return devicePatience
	}
	return 0
}

// retry repeats a call through a lost connection or a restart of the service.
// The call must be keyed, or harmless to repeat.
func retry[Reply any](ctx context.Context, conn *grpc.ClientConn, call func() (Reply, error)) (Reply, error) {
	// Counted apart, since devices are missing just after a long outage.
	failingSince := map[time.Duration]time.Time{}
	for {
		began := time.Now()
		reply, err := call()
		limit := patience(conn, err)
		if limit == 0 || ctx.Err() != nil {
			return reply, err
		}
		if limit == servicePatience && time.Since(began) > silenceLimit {
			clear(failingSince) // The service was back, so this is another outage.
		}
		if since, ok := failingSince[limit]; !ok {
			failingSince[limit] = time.Now()
		} else if time.Since(since) > limit {
			return reply, err
		}
		if !sleep(ctx, retryPause) {
			return reply, status.Errorf(status.FromContextError(ctx.Err()).Code(), "%v, after: %v", ctx.Err(), err)
		}
	}
}

// sleep returns false if ctx ends first.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
