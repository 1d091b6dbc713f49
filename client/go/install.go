package uiwire

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"

	"google.golang.org/protobuf/proto"

	"uiwire/uiwirev1"
)

// InstallApp installs one APK, or a base APK and its splits, at most once, as
// [Phone.Act] runs an action. The options, which may be nil, are the stream's
// first message without its content.
func (p Phone) InstallApp(
	ctx context.Context,
	options *uiwirev1.InstallAppRequest,
	paths ...string,
) (*uiwirev1.InstallAppResponse, error) {
	hash := sha256.New()
	if err := readPieces(paths, func(piece *uiwirev1.InstallAppRequest) error {
		_, err := hash.Write(piece.Content)
		return err
	}); err != nil {
		return nil, err
	}
	first := proto.CloneOf(cmp.Or(options, &uiwirev1.InstallAppRequest{}))
	p.setDevice(&first.Serial, &first.LeaseId)
	first.IdempotencyKey = cmp.Or(first.IdempotencyKey, rand.Text())
	first.Sha256 = cmp.Or(first.Sha256, hex.EncodeToString(hash.Sum(nil)))

	return retry(ctx, p.Conn, func() (*uiwirev1.InstallAppResponse, error) {
		// Ends the stream if a file cannot be read.
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		stream, err := uiwirev1.NewAppServiceClient(p.Conn).InstallApp(ctx)
		if err != nil {
			return nil, err
		}
		if err = stream.Send(first); err == nil {
			err = readPieces(paths, stream.Send)
		}
		if err == nil {
			err = stream.Send(&uiwirev1.InstallAppRequest{Last: true})
		}
		// EOF means that the service has already answered.
		if err != nil && err != io.EOF {
			return nil, err
		}
		return stream.CloseAndRecv()
	})
}

// readPieces passes the files to use, 1 MiB at a time.
func readPieces(paths []string, use func(*uiwirev1.InstallAppRequest) error) error {
	for i, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		for start := true; ; start = false {
			content, err := io.ReadAll(io.LimitReader(file, 1<<20))
			if err != nil {
				return err
			}
			if len(content) == 0 && !start {
				break
			}
			if err := use(&uiwirev1.InstallAppRequest{Content: content, NextFile: start && i > 0}); err != nil {
				return err
			}
		}
	}
	return nil
}
