package uiwire

import (
	"context"
	"errors"
	"io"
	"iter"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// errLoopLeft unwinds a watch whose caller has left its loop.
var errLoopLeft = errors.New("the caller left the loop")

// reconnecting makes one sequence of many streams, each of which follow opens
// and reads until it fails. Until the first `synced` it gives up as a call does,
// so that a wrong address shows. After that it outlasts any outage.
func reconnecting[Event interface{ GetSynced() bool }](
	ctx context.Context,
	conn *grpc.ClientConn,
	follow func(ctx context.Context, send func(Event) error) error,
) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		synced := false
		send := func(event Event) error {
			synced = synced || event.GetSynced()
			if !yield(event, nil) {
				return errLoopLeft
			}
			return nil
		}
		for {
			none, err := retry(ctx, conn, func() (none Event, err error) {
				ctx, cancel := context.WithCancel(ctx)
				defer cancel()
				if err = follow(ctx, send); err == io.EOF {
					err = status.Error(codes.Unavailable, "the watch was closed")
				}
				return none, err
			})
			if err == errLoopLeft {
				return
			}
			if !synced || ctx.Err() != nil || retryPolicy(conn, err) == nil {
				yield(none, err)
				return
			}
		}
	}
}
