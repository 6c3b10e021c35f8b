package s3

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"mime"
	"net/http"
	"os"
	"path"
	"time"

	"github.com/minio/minio-go/v7"

	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/fault"
)

const (
	// writerKey names the object metadata by which a write recognises its own object.
	writerKey        = "Daybook-Writer"
	conflictAttempts = 5
)

// Deliver implements connector.Store. S3 writes an object atomically, and needs no folder.
func (s *Store) Deliver(ctx context.Context, d connector.Delivery) error {
	options := minio.PutObjectOptions{
		ContentType: cmp.Or(mime.TypeByExtension(path.Ext(d.Path)), "application/octet-stream"), ServerSideEncryption: s.encryption,
	}
	local, err := os.Open(d.LocalFile)
	if err != nil {
		return s.describe("writing", d.Path, err)
	}
	defer local.Close()
	err = s.upload(ctx, key(d.Path), local, d.Gate, options)
	// An upload is also unknown once it is complete, which a request that is sent again may find.
	if answer := minio.ToErrorResponse(err); answer.StatusCode/100 == http.StatusBadRequest/100 && answer.Code != minio.NoSuchUpload {
		d.Gate.Refuse()
	}
	return s.describe("writing", d.Path, err)
}

// CreateIfAbsent implements connector.TableStore.
func (s *Store) CreateIfAbsent(ctx context.Context, name string, content []byte) error {
	writer := rand.Text()
	// In a multipart upload the library would drop the condition.
	options := minio.PutObjectOptions{
		DisableMultipart: true, UserMetadata: map[string]string{writerKey: writer},
		SendContentMd5: s.takesMD5(), ServerSideEncryption: s.encryption,
	}
	options.SetMatchETagExcept("*")
	for attempt := 1; ; attempt++ {
		_, err := s.client.Client.PutObject(ctx, s.bucket, key(name), bytes.NewReader(content), int64(len(content)), options)
		switch status := minio.ToErrorResponse(err).StatusCode; {
		case err == nil:
			return nil
		case status == http.StatusPreconditionFailed:
			return s.checkWriter(ctx, name, writer)
		case status == http.StatusNotImplemented && !isAboutKMS(minio.ToErrorResponse(err)):
			return fault.Permanentf("creating %s: this store has no conditional writes (If-None-Match), which a table needs", s.URI(name))
		case status != http.StatusConflict, attempt == conflictAttempts:
			return s.describe("creating", name, err)
		}
		if err := connector.Sleep(ctx, time.Duration(attempt)*50*time.Millisecond); err != nil {
			return err
		}
	}
}

// checkWriter distinguishes a lost race from our own request, retried after its response was lost.
func (s *Store) checkWriter(ctx context.Context, name, writer string) error {
	object, err := s.client.StatObject(ctx, s.bucket, key(name), minio.StatObjectOptions{})
	switch {
	case err != nil:
		return fault.Transientf("the name is taken, but by whom is unknown: %s", s.describe("looking at", name, err).Error())
	case object.UserMetadata[writerKey] == writer:
		return nil
	default:
		return fault.Permanentf("creating %s: %w", s.URI(name), fs.ErrExist)
	}
}

// Remove implements connector.Store.
func (s *Store) Remove(ctx context.Context, name string) error {
	err := s.client.RemoveObject(ctx, s.bucket, key(name), minio.RemoveObjectOptions{})
	if err = s.describe("removing", name, err); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
