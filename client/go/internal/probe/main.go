// Probe is the program that tests/clients/connections.py drives.
package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"google.golang.org/grpc/status"

	"uiwire"
	pb "uiwire/uiwirev1"
)

func main() {
	conn, err := uiwire.Connect()
	if err != nil {
		fmt.Println("refused", err)
		return
	}
	defer conn.Close()
	devices := pb.NewDeviceServiceClient(conn)
	switch os.Args[1] {
	case "list":
		report(list(devices))
	case "watch":
		report(watch(devices))
	case "poll":
		for {
			report(list(devices))
			time.Sleep(100 * time.Millisecond)
		}
	}
}

func list(devices pb.DeviceServiceClient) error {
	_, err := devices.ListDevices(context.Background(), &pb.ListDevicesRequest{})
	return err
}

func watch(devices pb.DeviceServiceClient) error {
	stream, err := devices.WatchDevices(context.Background(), &pb.WatchDevicesRequest{})
	if err != nil {
		return err
	}
	if _, err = stream.Recv(); err == nil {
		fmt.Println("open")
	}
	for err == nil {
		_, err = stream.Recv()
	}
	return err
}

func report(err error) {
	fmt.Println(strings.ToUpper(status.Code(err).String()))
}
