package journal

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"

	"github.com/klauspost/compress/gzip"

	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/fault"
)

// formatVersion is that of the files that this release writes.
const formatVersion = 1

const (
	segmentsFolder = "entries"
	headsFolder    = "checkpoint/heads"
	daysFolder     = "checkpoint/days"
	extension      = ".json.gz"
)

var errDamaged = errors.New("is damaged")

// Store is the part of a connector.TableStore that a journal needs.
type Store interface {
	List(ctx context.Context, folder, prefix string, visit func(connector.Entry) error) error
	Stat(ctx context.Context, path string) (connector.Entry, error)
	Download(ctx context.Context, file connector.Entry, w io.Writer) error
	CreateIfAbsent(ctx context.Context, path string, content []byte) error
	Remove(ctx context.Context, path string) error
}

type folder struct {
	store Store
	dir   string
}

func segmentName(n int64) string { return fmt.Sprintf("%s/%d%s", segmentsFolder, n, extension) }

func headName(n int64) string { return fmt.Sprintf("%s/%d%s", headsFolder, n, extension) }

func dayName(date string, n int64) string {
	return fmt.Sprintf("%s/%s.%d%s", daysFolder, date, n, extension)
}

// stored is the content of every file.
type stored[T any] struct {
	Format int `json:"format"`
	Body   T   `json:"body"`
}

func create[T any](ctx context.Context, f folder, name string, body T) error {
	var packed bytes.Buffer
	// Any other level sets up a megabyte for each file. It fails only for an invalid one.
	packer, _ := gzip.NewWriterLevel(&packed, gzip.StatelessCompression)
	if err := errors.Join(json.NewEncoder(packer).Encode(stored[T]{formatVersion, body}), packer.Close()); err != nil {
		return err
	}
	return f.store.CreateIfAbsent(ctx, path.Join(f.dir, name), packed.Bytes())
}

func read[T any](ctx context.Context, f folder, name string) (body T, _ error) {
	name = path.Join(f.dir, name)
	var packed bytes.Buffer
	file, err := f.store.Stat(ctx, name)
	if err == nil {
		err = f.store.Download(ctx, file, &packed)
	}
	if err != nil {
		return body, err
	}
	var plain []byte
	var content stored[T]
	unpacker, err := gzip.NewReader(&packed)
	if err == nil {
		plain, err = io.ReadAll(unpacker) // Only at its end does gzip check the CRC.
	}
	if err == nil {
		err = json.Unmarshal(plain, &content)
	}
	switch {
	case content.Format > formatVersion:
		return body, fault.Permanentf("%s has the newer format %d, and this release reads up to %d: upgrade Daybook", name, content.Format, formatVersion)
	case err != nil:
		return body, fault.Permanentf("the journal's file %s %w (%w): put it back from a backup", name, errDamaged, err)
	}
	return content.Body, nil
}

// list returns the names of the files in one of the journal's folders.
func (f folder) list(ctx context.Context, level string) (names []string, _ error) {
	err := f.store.List(ctx, path.Join(f.dir, level), "", func(file connector.Entry) error {
		names = append(names, path.Base(file.Path))
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return names, err
}

func (f folder) remove(ctx context.Context, name string) error {
	return f.store.Remove(ctx, path.Join(f.dir, name))
}
