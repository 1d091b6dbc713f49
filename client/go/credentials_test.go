package uiwire_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"uiwire"
	pb "uiwire/uiwirev1"
)

var (
	plainAddress  = os.Getenv("TEST_TOKEN_ADDRESS")
	tlsAddress    = os.Getenv("TEST_TLS_ADDRESS")
	tlsSocket     = os.Getenv("TEST_TLS_SOCKET")
	mutualAddress = os.Getenv("TEST_MUTUAL_ADDRESS")
	// The same service, by a name that is not known to be loopback.
	asIfRemote = strings.Replace(plainAddress, "127.0.0.1", "[::ffff:127.0.0.1]", 1)

	folder    = os.Getenv("TEST_CREDENTIALS")
	tokenFile = filepath.Join(folder, "token")
	caFile    = filepath.Join(folder, "ca.pem")
	certFile  = filepath.Join(folder, "certificate-holder.pem")
	keyFile   = filepath.Join(folder, "certificate-holder.key")
)

type creds = uiwire.Credentials

func guarded(t *testing.T, address string, options ...uiwire.Option) *grpc.ClientConn {
	t.Helper()
	if folder == "" {
		t.Skip("needs the guarded services: run ./dev clients go")
	}
	conn, err := uiwire.Connect(append(options, uiwire.WithAddress(address))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

func caller(t *testing.T, address string, options ...uiwire.Option) (string, error) {
	t.Helper()
	devices := pb.NewDeviceServiceClient(guarded(t, address, options...))
	info, err := devices.GetServiceInfo(t.Context(), &pb.GetServiceInfoRequest{})
	return info.GetCaller(), err
}

func TestCredentials(t *testing.T) {
	// An empty caller means that no call gets through.
	for name, test := range map[string]struct {
		address     string
		credentials creds
		caller      string
	}{
		"loopback":          {plainAddress, creds{TokenFile: tokenFile}, "token-holder"},
		"TLS":               {tlsAddress, creds{TokenFile: tokenFile, CAFile: caFile}, "token-holder"},
		"TLS on a socket":   {tlsSocket, creds{TokenFile: tokenFile, CAFile: caFile}, "token-holder"},
		"mutual TLS":        {mutualAddress, creds{CAFile: caFile, CertFile: certFile, KeyFile: keyFile}, "certificate-holder"},
		"plaintext allowed": {asIfRemote, creds{TokenFile: tokenFile, TLS: new(false)}, "token-holder"},
		"plaintext refused": {asIfRemote, creds{TokenFile: tokenFile}, ""},
		"TLS demanded":      {plainAddress, creds{TokenFile: tokenFile, TLS: new(true)}, ""},
		"another CA":        {tlsAddress, creds{TokenFile: tokenFile, CAFile: filepath.Join(folder, "other-ca.pem")}, ""},
		"no certificate":    {mutualAddress, creds{CAFile: caFile}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := caller(t, test.address, uiwire.WithCredentials(test.credentials))
			if got != test.caller || (got == "" && status.Code(err) != codes.Unavailable) {
				t.Errorf("got %q, %v; want %q", got, err, test.caller)
			}
		})
	}
}

func TestAWrongTokenIsRefusedWithItsDetail(t *testing.T) {
	_, err := caller(t, plainAddress, uiwire.WithCredentials(creds{Token: "wrong", TokenFile: tokenFile}))
	if status.Code(err) != codes.Unauthenticated ||
		uiwire.ErrorDetail(err).GetReason() != pb.Reason_REASON_UNAUTHENTICATED {
		t.Errorf("got %v", err)
	}
}

func TestTheEnvironmentIsTheDefault(t *testing.T) {
	token, _ := os.ReadFile(tokenFile)
	for address, variables := range map[string]map[string]string{
		asIfRemote:    {"TOKEN": string(token), "TLS": "0"},
		tlsAddress:    {"TOKEN_FILE": tokenFile, "TLS_CA": caFile, "TLS": ""},
		mutualAddress: {"TLS_CA": caFile, "TLS_CERT": certFile, "TLS_KEY": keyFile},
	} {
		t.Run(address, func(t *testing.T) {
			for name, value := range variables {
				t.Setenv("UIWIRE_"+name, value)
			}
			if _, err := caller(t, address); err != nil {
				t.Error(err)
			}
		})
	}
}

// On the wire, a stream of one message is the same as a unary call.
func TestStreamsHaveTheToken(t *testing.T) {
	conn := guarded(t, plainAddress, uiwire.WithCredentials(creds{TokenFile: tokenFile}))
	for _, shape := range []grpc.StreamDesc{{ClientStreams: true}, {ServerStreams: true}} {
		stream, err := conn.NewStream(t.Context(), &shape, pb.DeviceService_GetServiceInfo_FullMethodName)
		if err != nil {
			t.Fatal(err)
		}
		// RecvMsg reports any failure of these two.
		_ = stream.SendMsg(&pb.GetServiceInfoRequest{})
		_ = stream.CloseSend()
		info := &pb.GetServiceInfoResponse{}
		if err := stream.RecvMsg(info); err != nil || info.Caller != "token-holder" {
			t.Errorf("%+v: got %q, %v", shape, info.Caller, err)
		}
	}
}

func TestBadCredentialsAreExplained(t *testing.T) {
	for message, credentials := range map[string]creds{
		"token file absent is missing": {TokenFile: "absent"},
		"or empty":                     {CAFile: os.DevNull},
		"no PEM certificate":           {CAFile: "go.mod"},
		"go together":                  {CertFile: "alone.pem"},
		"one word":                     {Token: "two words"},
	} {
		_, err := uiwire.Connect(uiwire.WithCredentials(credentials))
		if err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v; want %q", err, message)
		}
	}
}
