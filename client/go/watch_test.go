package uiwire_test

import (
	"maps"
	"testing"

	"uiwire"
	pb "uiwire/uiwirev1"
)

func TestATaskWatchSendsTheEndsOfAGap(t *testing.T) {
	r := newRig(t, "1")
	phone := uiwire.Phone{Conn: r.conn, Serial: r.serials[0]}
	must(phone.Act(r.ctx, tap("text=Remember me"))) // Before the watch, so never sent.
	next := pull(r, uiwire.WatchTasks(r.ctx, r.conn, nil))
	if event := next(); !event.GetSynced() {
		t.Fatalf("got %v, want synced", event)
	}
	must(phone.Act(r.ctx, tap("text=Remember me"))) // Sent before the gap, and not again.
	for next().GetEnded() == nil {
	}
	background := batchOf(tap("text=Never there"))
	background.Background = true
	interrupted := must(phone.Batch(r.ctx, background)).TaskId
	for next().GetStarted() == nil {
	}
	wait := waitFor("text=Never there")
	wait.Serial = r.serials[0]
	must(pb.NewUiServiceClient(r.conn).WaitFor(r.ctx, wait))
	var forgotten *pb.TaskInfo
	for forgotten == nil {
		forgotten = next().GetStarted()
	}

	// The service works for a while where the watch cannot reach it.
	r.kill()
	r.startOn("other")
	unseen := must(uiwire.Phone{Conn: r.connect("other"), Serial: r.serials[0]}.Act(r.ctx, tap("text=Remember me"))).TaskId
	r.restart()

	got := map[string]pb.Reason{}
	for event := next(); !event.GetSynced(); event = next() {
		if task := event.GetEnded(); task != nil {
			got[task.TaskId] = task.Error.GetReason()
		}
	}
	want := map[string]pb.Reason{
		interrupted:      pb.Reason_REASON_INTERRUPTED,
		forgotten.TaskId: pb.Reason_REASON_TASK_NOT_FOUND,
		unseen:           pb.Reason_REASON_UNSPECIFIED,
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}

	r.restart()
	if event := next(); !event.GetSynced() {
		t.Errorf("after a gap with no task got %v", event)
	}
}

func TestADeviceWatchSendsTheRemovalsOfAGap(t *testing.T) {
	r := newRig(t, "2")
	next := pull(r, uiwire.WatchDevices(r.ctx, r.conn))
	for !next().GetSynced() {
	}
	r.kill()
	r.runAdb("disconnect", r.serials[0])
	r.start()
	removed := false
	for event := next(); !event.GetSynced(); event = next() {
		removed = removed || event.GetRemoved().GetSerial() == r.serials[0]
	}
	if !removed {
		t.Error("the phone that left was not removed")
	}
	r.acquire(&pb.AcquireLeaseRequest{Owner: "later", Wait: seconds(30)})
	for next().GetDevice().GetHolder().GetOwner() != "later" {
	}
}
