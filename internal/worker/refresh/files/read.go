package files

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"
	"time"

	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/data/archive"
	"daybook.dev/daybook/internal/data/read"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/worker/parallel"
	"daybook.dev/daybook/internal/worker/refresh"
	"daybook.dev/daybook/internal/worker/refresh/expect"
)

// parallelFiles is how many files are read at once. It is above the cores, since small files mostly wait for the server.
const parallelFiles = 12

func (s *source) Read(ctx context.Context, t refresh.Task, request refresh.Request) (refresh.Batch, error) {
	if !request.IsTrial {
		defer s.Close()
	}
	if len(request.Items) == 0 {
		return refresh.Batch{}, nil
	}
	batch, err := newBatch(t, request.Items)
	if err != nil || request.Span.Len() == 0 {
		return batch, err
	}
	if err := s.connect(ctx, t); err != nil {
		return batch, refresh.GeneralError{Err: err}
	}
	keys, err := readKeys(t)
	if err != nil {
		return batch, err
	}
	verifier, err := newVerifier(t)
	if err != nil {
		return batch, refresh.GeneralError{Err: err}
	}
	unwrapper := &archive.Unwrapper{Stage: batch.Stage, Files: t.Spec.Files, Keys: keys, Verifier: verifier, Limit: t.ScratchSize()}
	files := request.Items[request.Span.From:request.Span.To]
	t.Env.Meter.Begin(report.Progress{FilesDue: int64(len(files)), BytesDue: bytesOf(files)})
	var mutex sync.Mutex
	err = parallel.Do(ctx, len(files), parallelFiles, func(ctx context.Context, i int) error {
		hash := sha256.New()
		witness := &meteredWriter{w: hash, meter: t.Env.Meter}
		rows, err := s.stage(ctx, files[i], request.Span.From+i, batch.Stage, unwrapper, witness)
		if fault.IsPermanent(err) && s.hasChanged(ctx, files[i]) {
			err = fault.Transientf("%s: %w", files[i].Path, connector.ErrChanged)
		}
		if err != nil {
			return err
		}
		batch.Sums[request.Span.From+i] = refresh.Sum256{Bytes: witness.size, SHA256: hex.EncodeToString(hash.Sum(nil))}
		t.Env.Meter.Add(report.Progress{Files: 1, Rows: rows})
		mutex.Lock()
		defer mutex.Unlock()
		batch.Result.FilesRead++
		batch.Result.BytesRead += witness.size
		batch.Result.RowsRead += rows
		return nil
	})
	return batch, err
}

func newBatch(t refresh.Task, files []refresh.Item) (refresh.Batch, error) {
	added := append(slices.Clone(t.Resolved.Params),
		schema.Column{Name: schema.FileColumn, Type: schema.Text}, schema.Column{Name: schema.FileModifiedAtColumn, Type: schema.TimestampTZ})
	origins := make([]refresh.Origin, len(files))
	for i, file := range files {
		own := []string{file.Name, file.ModTime.UTC().Truncate(time.Microsecond).Format(time.RFC3339Nano)}
		origins[i] = refresh.Origin{
			Source: expect.Source{
				Name: file.Path, Version: fmt.Sprint(file.Size, file.ModTime.UnixNano()), Sender: t.Sender(file.Combination),
				IsPlain: !provesWhole(t.Spec.Files) && !archive.IsWrapped(file.Path),
			},
			Values: slices.Concat(t.Resolved.Combinations[file.Combination].Values, own), Combination: file.Combination,
		}
	}
	return refresh.NewBatch(t, added, origins)
}

// stage parses a file while it downloads. The parser meets the end only after the download has proved whole.
func (s *source) stage(ctx context.Context, file refresh.Item, item int, stage *read.Stage, unwrapper *archive.Unwrapper, witness io.Writer) (int64, error) {
	control, signature, err := s.readCompanions(ctx, unwrapper.Files, file)
	if err != nil {
		return 0, err
	}
	if control != nil && control.Hash != nil {
		witness = io.MultiWriter(witness, control.Hash)
	}
	reader, writer := io.Pipe()
	downloaded := make(chan struct{})
	go func() {
		defer close(downloaded)
		writer.CloseWithError(s.connection.Download(ctx, file.Entry, io.MultiWriter(writer, witness)))
	}()
	rows, err := unwrapper.AddSigned(ctx, item, file.Path, reader, signature)
	if err == nil { // The witness must see all of a file, also what follows the end of its data.
		_, err = io.Copy(io.Discard, reader)
	}
	reader.Close()
	<-downloaded
	if err == nil && control != nil {
		err = control.Check(stage.Tally(item))
	}
	return rows, err
}

// hasChanged tells a file that is being written, and may soon be right, from one that is wrong.
func (s *source) hasChanged(ctx context.Context, file refresh.Item) bool {
	return slices.ContainsFunc(append([]connector.Entry{file.Entry}, file.Companions...), func(listed connector.Entry) bool {
		now, err := s.connection.Stat(ctx, listed.Path)
		if err != nil {
			return errors.Is(err, fs.ErrNotExist)
		}
		return now.Size != listed.Size || now.Version != listed.Version || now.ModTime.Unix() != listed.ModTime.Unix()
	})
}

// meteredWriter counts bytes as they come, since a listed size may be wrong.
type meteredWriter struct {
	w     io.Writer
	meter *report.Meter
	size  int64
}

func (m *meteredWriter) Write(data []byte) (int, error) {
	n, err := m.w.Write(data)
	m.size += int64(n)
	m.meter.Add(report.Progress{Bytes: int64(n)})
	return n, err
}

// readKeys returns the PGP keys of spec.files.decrypt, or nil without it.
func readKeys(t refresh.Task) (*archive.Keys, error) {
	decrypt := t.Spec.Files.Decrypt
	if decrypt == nil {
		return nil, nil
	}
	secret, err := t.Env.ReadSecret(decrypt.SecretRef.Name, []string{"privateKey"})
	if err != nil {
		return nil, fmt.Errorf("spec.files.decrypt: %w", err)
	}
	// A binary key may end in any byte, so only the passphrase loses its line break.
	keys, err := archive.ReadKeys(secret["privateKey"], bytes.TrimRight(secret["passphrase"], "\r\n"))
	if err != nil {
		return nil, fmt.Errorf("spec.files.decrypt: Secret %s: %w", decrypt.SecretRef.Name, err)
	}
	return keys, nil
}
