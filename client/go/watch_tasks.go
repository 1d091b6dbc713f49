package uiwire

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"uiwire/uiwirev1"
)

type taskEvent = uiwirev1.WatchTasksResponse

// How far back a search for missed tasks begins, since tasks are not announced
// exactly in order of creation, and the clocks of a farm's nodes differ.
const taskOverlap = 10 * time.Second

// WatchTasks follows the tasks that fit the request, which may be nil, and
// reconnects. It then sends the end of each task that ended during the gap, even
// one that also began in it, and `synced` again. No start or end is sent twice.
// A task that the service no longer knows ends with an unspecified state and the
// reason TASK_NOT_FOUND. An error, such as that ctx has ended, is the last item.
func WatchTasks(
	ctx context.Context,
	conn *grpc.ClientConn,
	request *uiwirev1.WatchTasksRequest,
) iter.Seq2[*uiwirev1.WatchTasksResponse, error] {
	return func(yield func(*taskEvent, error) bool) {
		watch := taskWatch{
			tasks:   uiwirev1.NewTaskServiceClient(conn),
			request: cmp.Or(request, &uiwirev1.WatchTasksRequest{}),
			live:    map[string]*uiwirev1.TaskInfo{},
		}
		reconnecting(ctx, conn, watch.follow)(yield)
	}
}

type taskWatch struct {
	tasks   uiwirev1.TaskServiceClient
	request *uiwirev1.WatchTasksRequest
	live    map[string]*uiwirev1.TaskInfo // Started and not ended, by id.
	// No task created before this was missed. It is by the service's clock.
	since time.Time
	// When each ended task was created, for those that a search could find again.
	ended map[string]time.Time
}

func (w *taskWatch) follow(ctx context.Context, send func(*taskEvent) error) error {
	if w.ended == nil {
		if err := w.skipHistory(ctx); err != nil {
			return err
		}
	}
	stream, err := w.tasks.WatchTasks(ctx, w.request)
	if err != nil {
		return err
	}
	missing := maps.Clone(w.live)
	caughtUp := false
	for {
		event, err := stream.Recv()
		if err != nil {
			return err
		}
		if task := cmp.Or(event.GetStarted(), event.GetProgress(), event.GetEnded()); task != nil {
			delete(missing, task.TaskId)
			if _, ended := w.ended[task.TaskId]; ended {
				continue
			}
			if event.GetStarted() != nil && w.live[task.TaskId] != nil {
				event = &taskEvent{Event: &uiwirev1.WatchTasksResponse_Progress{Progress: task}}
			}
			if event.GetEnded() != nil {
				w.recordEnd(task)
			} else {
				w.live[task.TaskId] = proto.CloneOf(task)
			}
			if caughtUp {
				w.advance(task.CreatedAt.AsTime())
			}
		} else if event.GetSynced() {
			if err := w.catchUp(ctx, missing, send); err != nil {
				return err
			}
			caughtUp = true
		}
		if err := send(event); err != nil {
			return err
		}
	}
}

func (w *taskWatch) recordEnd(task *uiwirev1.TaskInfo) {
	delete(w.live, task.TaskId)
	w.ended[task.TaskId] = task.CreatedAt.AsTime()
}

// advance moves `since` in steps, so that `ended` is seldom scanned.
func (w *taskWatch) advance(created time.Time) {
	if created.Sub(w.since) > 2*taskOverlap {
		w.since = created.Add(-taskOverlap)
		maps.DeleteFunc(w.ended, func(_ string, created time.Time) bool { return created.Before(w.since) })
	}
}

// skipHistory keeps the tasks that ended before the watch from looking missed.
func (w *taskWatch) skipHistory(ctx context.Context) error {
	newest, err := w.tasks.ListTasks(ctx, &uiwirev1.ListTasksRequest{
		Labels: w.request.Labels, Serial: w.request.Serial, PageSize: new(int32(1)),
	})
	if err != nil {
		return err
	}
	if len(newest.Tasks) > 0 {
		w.since = newest.Tasks[0].CreatedAt.AsTime().Add(-taskOverlap)
	}
	history, err := w.listEnded(ctx)
	if err != nil {
		return err
	}
	w.ended = map[string]time.Time{}
	for _, task := range history {
		w.recordEnd(task)
	}
	return nil
}

// catchUp sends the ends that the new stream will not: those of the tasks that
// are missing from it, and of those that no stream announced.
func (w *taskWatch) catchUp(ctx context.Context, missing map[string]*uiwirev1.TaskInfo, send func(*taskEvent) error) error {
	ends, err := w.listEnded(ctx)
	if err != nil {
		return err
	}
	ends = slices.DeleteFunc(ends, func(task *uiwirev1.TaskInfo) bool {
		_, sent := w.ended[task.TaskId]
		return sent || w.live[task.TaskId] != nil
	})
	for id, task := range missing {
		reply, err := w.tasks.GetTask(ctx, &uiwirev1.GetTaskRequest{TaskId: id})
		switch detail := ErrorDetail(err); {
		case detail.GetReason() == uiwirev1.Reason_REASON_TASK_NOT_FOUND:
			task.State, task.Error = uiwirev1.TaskState_TASK_STATE_UNSPECIFIED, detail
			task.Summary = "the service no longer knows this task"
			ends = append(ends, task)
		case detail.GetReason() == uiwirev1.Reason_REASON_NODE_UNAVAILABLE:
			// It may still be running, and one node must not hold up the others.
		case err != nil:
			return err
		case reply.Task.GetEndedAt() != nil:
			ends = append(ends, reply.Task)
		}
	}
	slices.SortFunc(ends, func(a, b *uiwirev1.TaskInfo) int { return cmp.Compare(a.Sequence, b.Sequence) })
	for _, task := range ends {
		w.recordEnd(task)
		if err := send(&taskEvent{Event: &uiwirev1.WatchTasksResponse_Ended{Ended: task}}); err != nil {
			return err
		}
	}
	return nil
}

// listEnded returns the ended tasks that were created from `since` on.
func (w *taskWatch) listEnded(ctx context.Context) ([]*uiwirev1.TaskInfo, error) {
	request := &uiwirev1.ListTasksRequest{Labels: w.request.Labels, Serial: w.request.Serial, PageSize: new(int32(1000))}
	if !w.since.IsZero() {
		request.CreatedAfter = timestamppb.New(w.since)
	}
	var ended []*uiwirev1.TaskInfo
	for {
		page, err := w.tasks.ListTasks(ctx, request)
		if err != nil {
			return nil, err
		}
		for _, task := range page.Tasks {
			if task.EndedAt != nil {
				ended = append(ended, task)
			}
		}
		if request.PageToken = page.NextPageToken; request.PageToken == "" {
			return ended, nil
		}
	}
}
