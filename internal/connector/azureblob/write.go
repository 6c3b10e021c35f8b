package azureblob

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"os"
	"path"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"golang.org/x/sync/errgroup"

	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/fault"
)

const (
	// blockSize is also the most that is sent in one request. A blob has up to 50,000 blocks.
	blockSize      = 64 << 20
	parallelBlocks = 4
	// writerKey names the metadata by which a write recognises its own blob.
	writerKey = "daybookwriter"
)

// Deliver implements connector.Store. Azure writes a blob atomically, and makes its folders.
func (s *Store) Deliver(ctx context.Context, d connector.Delivery) error {
	target, err := s.blob(d.Path)
	if err != nil {
		return err
	}
	return s.describe("writing", d.Path, s.upload(ctx, target, d))
}

func (s *Store) upload(ctx context.Context, target *blockblob.Client, d connector.Delivery) error {
	file, err := os.Open(d.LocalFile)
	if err != nil {
		return err
	}
	defer file.Close()
	content, err := d.Gate.AtLastByte(file)
	if err != nil {
		return err
	}
	headers := &blob.HTTPHeaders{BlobContentType: new(cmp.Or(mime.TypeByExtension(path.Ext(d.Path)), "application/octet-stream"))}
	if content.Size() <= blockSize {
		return s.publish(ctx, d.Gate, func(ctx context.Context) error {
			_, err := target.Upload(ctx, streaming.NopCloser(content), &blockblob.UploadOptions{HTTPHeaders: headers})
			return err
		})
	}
	blocks, err := stage(ctx, target, file, content.Size())
	if err != nil {
		return err
	}
	if err := d.Gate.Pass(); err != nil {
		return err
	}
	return s.publish(ctx, d.Gate, func(ctx context.Context) error {
		_, err := target.CommitBlockList(ctx, blocks, &blockblob.CommitBlockListOptions{HTTPHeaders: headers})
		return err
	})
}

// publish sends the request that makes a blob appear. A refusal proves that nothing has arrived only if each earlier
// try was refused too.
func (s *Store) publish(ctx context.Context, gate *connector.Gate, send func(context.Context) error) error {
	retries, inDoubt := s.sender.retries(), false
	shouldRetry := retries.ShouldRetry
	retries.ShouldRetry = func(response *http.Response, err error) bool {
		inDoubt = inDoubt || err != nil || response.StatusCode >= http.StatusInternalServerError
		return shouldRetry(response, err)
	}
	err := send(policy.WithRetryOptions(ctx, retries))
	if status, _ := answerIn(err); status >= http.StatusBadRequest && !inDoubt {
		gate.Refuse()
	}
	return err
}

// stage sends a file's blocks, which no reader sees, and returns their ids. Azure drops them if no commit follows in a week.
func stage(ctx context.Context, target *blockblob.Client, file io.ReaderAt, size int64) (ids []string, _ error) {
	// Two writers of one name must not share an id, or a commit could mix their blocks.
	writer := rand.Text()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelBlocks)
	for start := int64(0); start < size; start += blockSize {
		id := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%.26s%06d", writer, len(ids)))
		ids = append(ids, id)
		group.Go(func() error {
			_, err := target.StageBlock(ctx, id, streaming.NopCloser(io.NewSectionReader(file, start, min(blockSize, size-start))), nil)
			return err
		})
	}
	return ids, group.Wait()
}

// CreateIfAbsent implements connector.TableStore. It is one request at any size, and the store judges its condition.
func (s *Store) CreateIfAbsent(ctx context.Context, name string, content []byte) error {
	target, err := s.blob(name)
	if err != nil {
		return err
	}
	writer := rand.Text()
	_, err = target.Upload(ctx, streaming.NopCloser(bytes.NewReader(content)), &blockblob.UploadOptions{
		Metadata:         map[string]*string{writerKey: &writer},
		AccessConditions: &blob.AccessConditions{ModifiedAccessConditions: &blob.ModifiedAccessConditions{IfNoneMatch: new(azcore.ETagAny)}},
	})
	if status, code := answerIn(err); status != http.StatusPreconditionFailed && code != "BlobAlreadyExists" && code != "PathAlreadyExists" {
		return s.describe("creating", name, err)
	}
	// The name may have been taken by this very request, retried after its answer was lost.
	switch stored, err := target.GetProperties(ctx, nil); {
	case err != nil:
		return fault.Transientf("the name is taken, but by whom is unknown: %s", s.describe("looking at", name, err).Error())
	case valueOf(stored.Metadata, writerKey) == writer:
		return nil
	default:
		return fault.Permanentf("creating %s: %w", s.URI(name), fs.ErrExist)
	}
}

// Remove implements connector.Store. A blob's snapshots are someone's backup, so Azure is left to refuse one that has any.
func (s *Store) Remove(ctx context.Context, name string) error {
	target, err := s.blob(name)
	if err != nil {
		return err
	}
	_, err = target.Delete(ctx, nil)
	if err = s.describe("removing", name, err); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
