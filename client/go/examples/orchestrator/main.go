// Orchestrator leases phones and logs in to the demo app on each.
//
// It keeps no state. Its idempotency keys come from the job's name, so running
// the same command after a crash finds the same leases and tasks, and repeats
// no tap. Keys last 24 hours: after that, the same name is a new job.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/durationpb"

	"uiwire"
	pb "uiwire/uiwirev1"
)

const login = `{"steps": [
  {"act": {"action": {"fill": {"target": {"locator": "testid=email"}, "text": "ada@example.com"}}}},
  {"act": {"action": {"fill": {"target": {"locator": "role=password"}, "text": "correct horse"}}}},
  {"act": {"action": {"tap": {"target": {"locator": "text=Sign in"}}}}},
  {"optional": true, "act": {"action": {"tap": {"target": {"text": "Allow"}}}}},
  {"wait_for": {"until": [{"selector": {"text": "Welcome"}}]}}
]}`

func main() {
	job := flag.String("job", "", "the job's name; give it again, with the same -phones, to resume")
	phones := flag.Int("phones", 20, "how many phones to lease")
	flag.Parse()
	log.SetFlags(0)
	if *job == "" || *phones < 1 || *phones > 1000 {
		log.Fatal("usage: orchestrator -job NAME [-phones 1..1000]")
	}
	conn, err := uiwire.Connect()
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()

	// A rerun gets the first run's leases, even those that have since ended.
	leases, err := uiwire.AcquireLeases(ctx, conn, &pb.AcquireLeaseRequest{
		Filter:         &pb.DeviceFilter{}, // Any phone will do.
		Count:          new(int32(*phones)),
		Ttl:            durationpb.New(time.Minute), // How long a crash can strand a phone.
		Wait:           durationpb.New(time.Minute),
		Owner:          *job,
		IdempotencyKey: *job + "/leases",
	})
	if err != nil {
		log.Fatal("cannot lease the phones: ", err)
	}

	go func() {
		for event, err := range uiwire.WatchTasks(ctx, conn, &pb.WatchTasksRequest{Labels: map[string]string{"job": *job}}) {
			if err != nil {
				log.Print("cannot watch the tasks: ", err)
			} else if task := event.GetStarted(); task != nil {
				log.Printf("%s is task %s", task.Serial, task.TaskId)
			}
		}
	}()

	var group sync.WaitGroup
	var failed atomic.Bool
	for _, lease := range leases {
		group.Go(func() {
			outcome, err := logIn(ctx, *job, lease)
			if err != nil {
				outcome = err.Error()
				failed.Store(true)
			}
			fmt.Println(lease.Info.Serial, outcome)
			if err := lease.Release(ctx); err != nil {
				log.Printf("%s is not released, and will lapse: %v", lease.Info.Serial, err)
			}
		})
	}
	group.Wait()
	if failed.Load() {
		os.Exit(1)
	}
}

// logIn runs the phone's batch, or finds it by its key. A known key needs no
// lease, so a late rerun still learns the outcome. No failure is run again under
// a new key: only a look at the screen can tell whether that would repeat a tap.
func logIn(ctx context.Context, job string, lease *uiwire.Lease) (string, error) {
	batch := &pb.BatchRequest{}
	if err := protojson.Unmarshal([]byte(login), batch); err != nil {
		return "", err
	}
	batch.Labels = map[string]string{"job": job}
	batch.IdempotencyKey = job + "/login/" + lease.Info.QualifiedName
	reply, err := lease.Phone().Batch(ctx, batch)
	switch detail := uiwire.ErrorDetail(err); {
	case err == nil:
		outcome := "succeeded as task " + reply.TaskId
		for _, step := range reply.Results {
			if checks := append(step.GetAct().GetUnverified(), step.GetWaitFor().GetUnverified()...); len(checks) > 0 {
				outcome += fmt.Sprintf("; step %d did not verify %v", step.Number, checks)
			}
		}
		return outcome, nil
	case detail.GetReason() == pb.Reason_REASON_LEASE_EXPIRED && detail.Details["input_sent"] == "":
		return "", errors.New("not run: its lease ended before any input; use a new job name")
	case detail.GetTaskId() == "":
		return "", fmt.Errorf("no outcome: %w", err)
	default:
		return "", fmt.Errorf("failed at step %d with %s; see uiwire tasks show %s", detail.Step, detail.Reason, detail.TaskId)
	}
}
