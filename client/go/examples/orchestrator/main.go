// Orchestrator leases phones and logs in to the demo app on each.
//
// It keeps no state. Its idempotency keys come from the job's name, so running
// the same command after a crash finds the same leases and tasks, and repeats
// no tap. Keys last 24 hours: after that, the same name is a new job.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/durationpb"

	"uiwire"
	pb "uiwire/uiwirev1"
)

const (
	leaseTTL  = time.Minute      // How long a crash can strand a phone.
	leaseWait = time.Minute      // How long to queue for free phones.
	attempt   = 10 * time.Second // A call that is silent for this long is lost.
	patience  = 5 * time.Minute  // How long to retry a call.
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
	devices := pb.NewDeviceServiceClient(conn)

	// A rerun gets the first run's leases, even those that have since ended.
	acquired, err := retry(leaseWait+attempt, devices.AcquireLease, &pb.AcquireLeaseRequest{
		Filter:         &pb.DeviceFilter{}, // Any phone will do.
		Count:          new(int32(*phones)),
		Ttl:            durationpb.New(leaseTTL),
		Wait:           durationpb.New(leaseWait),
		Owner:          *job,
		IdempotencyKey: *job + "/leases",
	})
	if err != nil {
		log.Fatal("cannot lease the phones: ", err)
	}

	var group sync.WaitGroup
	var failed atomic.Bool
	for _, lease := range acquired.Leases {
		group.Go(func() {
			done := make(chan struct{})
			go renew(devices, lease, done)
			outcome, ok := describe(logIn(conn, *job, lease))
			close(done)
			fmt.Println(lease.Serial, outcome)
			if !ok {
				failed.Store(true)
			}
			if _, err := retry(attempt, devices.ReleaseLease, &pb.ReleaseLeaseRequest{LeaseId: lease.LeaseId}); err != nil {
				log.Printf("%s is not released, and will lapse: %v", lease.Serial, err)
			}
		})
	}
	group.Wait()
	if failed.Load() {
		os.Exit(1)
	}
}

// logIn starts the phone's batch, or finds it by its key, and follows it to its
// end. A known key needs no lease, so a late rerun still learns the outcome.
func logIn(conn *grpc.ClientConn, job string, lease *pb.Lease) (*pb.TaskInfo, error) {
	batch := &pb.BatchRequest{}
	if err := protojson.Unmarshal([]byte(login), batch); err != nil {
		return nil, err
	}
	batch.LeaseId = lease.LeaseId
	batch.Labels = map[string]string{"job": job}
	batch.IdempotencyKey = job + "/login/" + lease.QualifiedName
	batch.Background = true
	started, err := retry(attempt, pb.NewUiServiceClient(conn).Batch, batch)
	if err != nil {
		return nil, err
	}
	log.Printf("%s is task %s", lease.Serial, started.TaskId)

	tasks := pb.NewTaskServiceClient(conn)
	for {
		reply, err := retry(attempt, tasks.WaitTask, &pb.WaitTaskRequest{TaskId: started.TaskId})
		if err != nil || reply.Task.EndedAt != nil {
			return reply.GetTask(), err
		}
	}
}

// describe says what is known of a phone. No failure is run again under a new
// key: only a look at the screen can tell whether that would repeat a tap.
func describe(task *pb.TaskInfo, err error) (outcome string, ok bool) {
	switch {
	case uiwire.ErrorDetail(err).GetReason() == pb.Reason_REASON_LEASE_EXPIRED:
		return "not run: its lease ended before any input; use a new job name", false
	case err != nil:
		return fmt.Sprintf("no outcome: %v", err), false
	case task.State == pb.TaskState_TASK_STATE_SUCCEEDED:
		return "succeeded", true
	case task.Error.GetReason() == pb.Reason_REASON_OUTCOME_UNKNOWN:
		return "unknown: input may have happened, so look at the screen; see uiwire tasks show " + task.TaskId, false
	default:
		return fmt.Sprintf("failed at step %d with %s; see uiwire tasks show %s", task.Step, task.Error.GetReason(), task.TaskId), false
	}
}

// renew keeps a lease until done. It starts at once, since a lease found after
// a crash may be about to lapse. If one does, the service stops its batch.
func renew(devices pb.DeviceServiceClient, lease *pb.Lease, done <-chan struct{}) {
	for {
		_, err := retry(attempt, devices.RenewLease, &pb.RenewLeaseRequest{LeaseId: lease.LeaseId})
		if uiwire.ErrorDetail(err).GetReason() == pb.Reason_REASON_LEASE_EXPIRED {
			return
		} else if err != nil {
			log.Printf("%s is not renewed: %v", lease.Serial, err)
		}
		select {
		case <-done:
			return
		case <-time.After(leaseTTL / 4):
		}
	}
}

// retry repeats a call through a lost network or a restart of the service. That
// is safe only because every request here is keyed, or harmless to repeat.
func retry[Request, Reply any](
	timeout time.Duration,
	call func(context.Context, Request, ...grpc.CallOption) (Reply, error),
	request Request,
) (Reply, error) {
	for giveUp := time.Now().Add(patience); ; time.Sleep(time.Second) {
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		reply, err := call(ctx, request)
		cancel()
		code := status.Code(err)
		passing := code == codes.Unavailable || code == codes.DeadlineExceeded ||
			uiwire.ErrorDetail(err).GetReason() == pb.Reason_REASON_OVERLOADED
		if !passing || time.Now().After(giveUp) {
			return reply, err
		}
	}
}
