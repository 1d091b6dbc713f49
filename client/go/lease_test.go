package uiwire_test

import (
	"context"
	"errors"
	"testing"

	"uiwire"
	pb "uiwire/uiwirev1"
)

func (r *rig) awaitLoss(lease *uiwire.Lease) error {
	r.Helper()
	select {
	case <-lease.Context().Done():
	case <-r.ctx.Done():
	}
	cause := context.Cause(lease.Context())
	if !errors.Is(cause, uiwire.ErrLeaseLost) {
		r.Fatalf("got %v, want ErrLeaseLost", cause)
	}
	return cause
}

func TestALeaseOutlivesItsTTLAndAKill(t *testing.T) {
	r := newRig(t, "1")
	lease := r.acquire(&pb.AcquireLeaseRequest{Ttl: seconds(4)})[0]
	r.restart()
	_, err := uiwire.AcquireLeases(r.ctx, r.conn, &pb.AcquireLeaseRequest{Wait: seconds(5)})
	if uiwire.ErrorDetail(err).GetReason() != pb.Reason_REASON_DEVICE_LEASED || lease.Context().Err() != nil {
		t.Fatalf("another caller got %v, and the holder %v", err, context.Cause(lease.Context()))
	}
	r.check(lease.Release(r.ctx))
	if cause := context.Cause(lease.Context()); cause != context.Canceled {
		t.Errorf("after a release got %v", cause)
	}
	r.acquire(nil)
}

func TestALeaseSaysWhenItIsLost(t *testing.T) {
	r := newRig(t, "1")
	request := &pb.AcquireLeaseRequest{Ttl: seconds(3), IdempotencyKey: "job"}
	lease := r.acquire(request)[0]
	must(pb.NewDeviceServiceClient(r.conn).EndLease(r.ctx, &pb.EndLeaseRequest{Serial: r.serials[0]}))
	if cause := r.awaitLoss(lease); uiwire.ErrorDetail(cause).GetReason() != pb.Reason_REASON_LEASE_EXPIRED {
		t.Errorf("got %v, want LEASE_EXPIRED", cause)
	}
	if r.acquire(request)[0].Context().Err() == nil {
		t.Error("a lease that had ended was found again as held")
	}

	lease = r.acquire(&pb.AcquireLeaseRequest{Ttl: seconds(1)})[0]
	r.kill()
	r.awaitLoss(lease)
}
