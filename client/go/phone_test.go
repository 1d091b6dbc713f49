package uiwire_test

import (
	"context"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/status"

	"uiwire"
	pb "uiwire/uiwirev1"
)

// Each way to tap, which returns whether the reply was a replay.
var tappers = map[string]func(context.Context, uiwire.Phone, string) (bool, error){
	"Act": func(ctx context.Context, phone uiwire.Phone, locator string) (bool, error) {
		reply, err := phone.Act(ctx, tap(locator))
		return reply.GetReplayed(), err
	},
	"Batch": func(ctx context.Context, phone uiwire.Phone, locator string) (bool, error) {
		reply, err := phone.Batch(ctx, batchOf(tap(locator)))
		return reply.GetReplayed(), err
	},
}

func TestATapSurvivesAKill(t *testing.T) {
	for name, tapper := range tappers {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "1")
			phone := r.acquire(nil)[0].Phone()
			done := make(chan error, 1)
			begin := func(locator string) {
				go func() {
					_, err := tapper(r.ctx, phone, locator)
					done <- err
				}()
			}
			expectTaps := func(when string, want int) {
				if got := r.taps(); got != want {
					t.Fatalf("killed %s: got %d taps, want %d", when, got, want)
				}
			}

			r.simctl("screen feed")
			next := pull(r, uiwire.WatchTasks(r.ctx, r.conn, nil))
			next()
			begin("text=Remember me")
			next()
			r.kill()
			r.simctl("screen login")
			r.start()
			r.check(<-done)
			expectTaps("before the input", 1)

			// The first reply is dropped, as if the service had died before sending it.
			killed := false
			losing := phone
			losing.Conn = r.connect("socket", grpc.WithUnaryInterceptor(func(ctx context.Context, method string,
				request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
				if err := invoke(ctx, method, request, reply, conn, options...); err != nil || killed {
					return err
				}
				killed = true
				r.restart()
				return status.Error(codes.Unavailable, "the connection broke")
			}))
			if replayed, err := tapper(r.ctx, losing, "text=Remember me"); !replayed {
				t.Fatalf("got %v, want a replay", err)
			}
			expectTaps("after the input", 2)

			r.simctl("fault input-hang")
			begin("text=Remember me")
			for r.taps() < 3 {
				r.check(r.ctx.Err())
			}
			r.kill()
			r.simctl("clear")
			r.start()
			if err := <-done; uiwire.ErrorDetail(err).GetReason() != pb.Reason_REASON_OUTCOME_UNKNOWN {
				t.Errorf("got %v, want OUTCOME_UNKNOWN", err)
			}
			expectTaps("during the input", 3)
		})
	}
}

func TestAFreezeRepeatsNoInputAndEndsNoWatch(t *testing.T) {
	t.Setenv("UIWIRE_KEEPALIVE", "2")
	r := newRig(t, "1")
	next := pull(r, uiwire.WatchDevices(r.ctx, r.conn))
	for !next().GetSynced() {
	}
	r.simctl("fault input-hang")
	done := make(chan error, 1)
	go func() {
		_, err := uiwire.Phone{Conn: r.conn, Serial: r.serials[0]}.Act(r.ctx, tap("text=Remember me"))
		done <- err
	}()
	for r.taps() < 1 {
		r.check(r.ctx.Err())
	}
	r.check(r.service.Process.Signal(syscall.SIGSTOP))
	if !r.conn.WaitForStateChange(r.ctx, connectivity.Ready) {
		t.Error("the freeze went unnoticed")
	}
	r.kill()
	r.simctl("clear")
	r.start()
	if err := <-done; uiwire.ErrorDetail(err).GetReason() != pb.Reason_REASON_OUTCOME_UNKNOWN || r.taps() != 1 {
		t.Errorf("got %v and %d taps, want OUTCOME_UNKNOWN and 1", err, r.taps())
	}
	for !next().GetSynced() {
	}
}

func TestAWaitSurvivesAKill(t *testing.T) {
	r := newRig(t, "1")
	r.simctl("screen feed")
	killed := false
	result, err := uiwire.Phone{Conn: r.conn, Serial: r.serials[0]}.WaitFor(r.ctx, waitFor("text=Remember me"), func(*pb.WaitProgress) {
		if !killed {
			killed = true
			r.kill()
			r.simctl("screen login")
			r.start()
		}
	})
	if !killed || len(result.GetElements()) == 0 {
		t.Errorf("killed is %v, and got %v, %v", killed, result, err)
	}
}

func TestPhoneFromEnvironment(t *testing.T) {
	r := newRig(t, "2")
	lease := r.acquire(&pb.AcquireLeaseRequest{Filter: &pb.DeviceFilter{Serials: r.serials[:1]}})[0]
	t.Setenv("ANDROID_SERIAL", r.serials[0])
	t.Setenv("UIWIRE_LEASE_ID", "")
	request := tap("text=Remember me")
	_, err := uiwire.PhoneFromEnvironment(r.conn).Act(r.ctx, request)
	if uiwire.ErrorDetail(err).GetReason() != pb.Reason_REASON_DEVICE_LEASED {
		t.Errorf("without the lease got %v", err)
	}
	t.Setenv("UIWIRE_LEASE_ID", lease.Info.LeaseId)
	// The same request twice is two taps, since no key is left in it.
	for range 2 {
		must(uiwire.PhoneFromEnvironment(r.conn).Act(r.ctx, request))
	}
	if got := r.taps(); got != 2 {
		t.Errorf("got %d taps, want 2", got)
	}
}

func TestInstallAppWithASplit(t *testing.T) {
	r := newRig(t, "1")
	base, split := filepath.Join(r.folder, "base.apk"), filepath.Join(r.folder, "split.apk")
	r.check(program("uiwire-sim", "apk", base, "--package=com.example.other", "--needs_splits", "--megabytes=2").Run())
	r.check(program("uiwire-sim", "apk", split, "--package=com.example.other", "--split=config.en").Run())
	phone := r.acquire(nil)[0].Phone()
	if _, err := phone.InstallApp(r.ctx, nil, base); uiwire.ErrorDetail(err).GetReason() != pb.Reason_REASON_INSTALL_FAILED {
		t.Errorf("without its split got %v", err)
	}
	r.restart()
	if reply, err := phone.InstallApp(r.ctx, nil, base, split); reply.GetPackage() != "com.example.other" {
		t.Errorf("got %v, %v", reply, err)
	}
}

func TestRetriesEndWithTheContextOrTheConnection(t *testing.T) {
	conn := must(uiwire.Connect(uiwire.WithAddress("unix:" + filepath.Join(t.TempDir(), "absent"))))
	phone := uiwire.Phone{Conn: conn}
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if _, err := phone.Act(ctx, tap("text=OK")); status.Code(err) != codes.DeadlineExceeded {
		t.Errorf("got %v, want DeadlineExceeded", err)
	}
	conn.Close()
	ctx, cancel = context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	if _, err := phone.Act(ctx, tap("text=OK")); status.Code(err) != codes.Canceled {
		t.Errorf("got %v, want Canceled", err)
	}
}
