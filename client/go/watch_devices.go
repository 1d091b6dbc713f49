package uiwire

import (
	"context"
	"iter"
	"maps"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"uiwire/uiwirev1"
)

type deviceEvent = uiwirev1.WatchDevicesResponse

// WatchDevices follows every device, and reconnects. It then sends what changed
// during the gap, removals included, and `synced` again. An error, such as that
// ctx has ended, is the last item.
func WatchDevices(ctx context.Context, conn *grpc.ClientConn) iter.Seq2[*uiwirev1.WatchDevicesResponse, error] {
	return func(yield func(*deviceEvent, error) bool) {
		watch := deviceWatch{uiwirev1.NewDeviceServiceClient(conn), map[string]*uiwirev1.DeviceInfo{}}
		reconnecting(ctx, conn, watch.follow)(yield)
	}
}

type deviceWatch struct {
	devices uiwirev1.DeviceServiceClient
	known   map[string]*uiwirev1.DeviceInfo // As last sent, by qualified name.
}

func (w deviceWatch) follow(ctx context.Context, send func(*deviceEvent) error) error {
	stream, err := w.devices.WatchDevices(ctx, &uiwirev1.WatchDevicesRequest{})
	if err != nil {
		return err
	}
	missing := maps.Clone(w.known)
	for {
		event, err := stream.Recv()
		if err != nil {
			return err
		}
		switch device := event.GetDevice(); {
		case device != nil:
			delete(missing, device.QualifiedName)
			if proto.Equal(device, w.known[device.QualifiedName]) {
				continue
			}
			w.known[device.QualifiedName] = proto.CloneOf(device)
		case event.GetRemoved() != nil:
			delete(missing, event.GetRemoved().QualifiedName)
			delete(w.known, event.GetRemoved().QualifiedName)
		case event.GetSynced():
			for _, name := range slices.Sorted(maps.Keys(missing)) {
				delete(w.known, name)
				if err := send(&deviceEvent{Event: &uiwirev1.WatchDevicesResponse_Removed{Removed: missing[name]}}); err != nil {
					return err
				}
			}
			clear(missing)
		}
		if err := send(event); err != nil {
			return err
		}
	}
}
