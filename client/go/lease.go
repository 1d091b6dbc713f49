package uiwire

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"uiwire/uiwirev1"
)

// ErrLeaseLost is in the cause of a lease's context when the lease ended, or may
// have lapsed, before it was released.
var ErrLeaseLost = errors.New("the lease is lost")

// A Lease renews itself until it is released or lost.
type Lease struct {
	// Info is the lease as it was acquired. Its ExpiresAt does not move.
	Info *uiwirev1.Lease

	conn *grpc.ClientConn
	held context.Context
	end  context.CancelCauseFunc
}

// AcquireLeases takes devices under the request's key, or else a new one, and
// keeps them until each is released, even after ctx ends. A key that was used
// before gives the same leases, and those that have since ended are already lost.
func AcquireLeases(ctx context.Context, conn *grpc.ClientConn, request *uiwirev1.AcquireLeaseRequest) ([]*Lease, error) {
	request = proto.CloneOf(cmp.Or(request, &uiwirev1.AcquireLeaseRequest{}))
	request.IdempotencyKey = cmp.Or(request.IdempotencyKey, rand.Text())
	reply, err := retry(ctx, conn, func() (*uiwirev1.AcquireLeaseResponse, error) {
		return uiwirev1.NewDeviceServiceClient(conn).AcquireLease(ctx, request)
	})
	if err != nil {
		return nil, err
	}
	var leases []*Lease
	var firstRenewals sync.WaitGroup
	for _, info := range reply.Leases {
		lease := &Lease{Info: info, conn: conn}
		lease.held, lease.end = context.WithCancelCause(context.WithoutCancel(ctx))
		leases = append(leases, lease)
		firstRenewals.Go(func() {
			ttl := info.Ttl.AsDuration()
			expiry := time.Now().Add(ttl)
			if reply.Replayed { // It may have ended, or be about to.
				stop := context.AfterFunc(ctx, func() { lease.end(context.Cause(ctx)) })
				expiry = lease.renew(ttl, expiry)
				stop()
			}
			go func() {
				for sleep(lease.held, ttl/4) {
					expiry = lease.renew(ttl, expiry)
				}
			}()
		})
	}
	firstRenewals.Wait()
	return leases, nil
}

// Phone returns the leased device.
func (l *Lease) Phone() Phone {
	return Phone{Conn: l.conn, LeaseID: l.Info.LeaseId}
}

// Context ends when the lease is released or lost. If it was lost,
// [context.Cause] wraps [ErrLeaseLost] and the last renewal's error.
func (l *Lease) Context() context.Context {
	return l.held
}

// Release stops renewing and gives the device back. If it fails, the lease
// lapses by itself. It is no error to release a lease that has ended.
func (l *Lease) Release(ctx context.Context) error {
	l.end(nil)
	_, err := retry(ctx, l.conn, func() (*uiwirev1.ReleaseLeaseResponse, error) {
		return uiwirev1.NewDeviceServiceClient(l.conn).ReleaseLease(ctx, &uiwirev1.ReleaseLeaseRequest{LeaseId: l.Info.LeaseId})
	})
	return err
}

// renew tries until expiry, and returns the new one or ends the lease. Times are
// by this host's clock, since the service's may differ.
func (l *Lease) renew(ttl time.Duration, expiry time.Time) time.Time {
	ctx, cancel := context.WithDeadline(l.held, expiry)
	defer cancel()
	for {
		sent := time.Now()
		_, err := uiwirev1.NewDeviceServiceClient(l.conn).RenewLease(ctx, &uiwirev1.RenewLeaseRequest{LeaseId: l.Info.LeaseId})
		if err == nil {
			return sent.Add(ttl)
		}
		// After any other failure, the lease is still in force.
		if ErrorDetail(err).GetReason() == uiwirev1.Reason_REASON_LEASE_EXPIRED || !sleep(ctx, retryPause) {
			l.end(fmt.Errorf("%w: %w", ErrLeaseLost, err))
			return expiry
		}
	}
}
