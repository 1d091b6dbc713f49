package uiwire

import (
	"cmp"
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"uiwire/uiwirev1"
)

const (
	retryPause = 200 * time.Millisecond
	// A try that stayed open this long found the service back. One that hung
	// while connecting looks the same, so only the first few count.
	backAfter      = 5 * time.Second
	maxFreshStarts = 5
)

// retryPolicy returns nil if err is the answer.
func retryPolicy(conn *grpc.ClientConn, err error) *uiwirev1.RetryPolicy {
	failure, fromGRPC := status.FromError(err)
	if !fromGRPC || conn.GetState() == connectivity.Shutdown {
		return nil
	}
	if detail := ErrorDetail(err); detail != nil {
		return detail.Retry
	}
	switch failure.Code() {
	case codes.Unavailable, codes.Canceled, codes.Unknown:
		return &uiwirev1.RetryPolicy{Delay: durationpb.New(retryPause), Limit: durationpb.New(time.Minute)}
	}
	return nil
}

// retry repeats a call as the service says, or while the connection is broken.
// The call must be keyed, or harmless to repeat.
func retry[Reply any](ctx context.Context, conn *grpc.ClientConn, call func() (Reply, error)) (Reply, error) {
	failingSince := map[uiwirev1.Reason]time.Time{}
	for freshStarts := 0; ; {
		began := time.Now()
		reply, err := call()
		policy, reason := retryPolicy(conn, err), ErrorDetail(err).GetReason()
		if policy == nil || ctx.Err() != nil {
			return reply, err
		}
		if time.Since(began) >= backAfter && freshStarts < maxFreshStarts {
			freshStarts++
			clear(failingSince)
		}
		failingSince[reason] = cmp.Or(failingSince[reason], time.Now())
		if time.Since(failingSince[reason]) >= policy.Limit.AsDuration() {
			return reply, err
		}
		if !sleep(ctx, policy.Delay.AsDuration()) {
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
