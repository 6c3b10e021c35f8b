package iceberg

import (
	"context"
	"errors"

	"github.com/klauspost/compress/zstd"
)

// smallRecord is the size up to which Sources and Memory are stored as they are.
const smallRecord = 4 << 10

// delta holds what grows with the number of source files, and hardly changes from one commit to the next.
// Each value is a Zstandard frame whose dictionary is the same value of the base, a record that is no delta.
type delta struct {
	Base   string `json:"base"`
	Each   []byte `json:"each,omitempty"`
	Memory []byte `json:"memory,omitempty"`
	// Spent is the size of all deltas of that base so far.
	Spent int `json:"spent"`
}

// shrink turns the next commit's record into a delta, unless the deltas of its base would then outweigh a new base.
func (t *Table) shrink(ctx context.Context, next record) (record, error) {
	size, d := len(next.Sources.Each)+len(next.Memory), delta{Base: t.currentSummary(summaryRecord)}
	if size <= smallRecord || d.Base == "" {
		return next, nil
	}
	base, err := t.readRecord(ctx, d.Base)
	if base.Delta != nil {
		d = *base.Delta
		base, err = t.readRecord(ctx, d.Base)
	}
	if IsDamage(err) {
		return next, nil
	} else if err != nil {
		return next, err
	}
	var eachErr, memoryErr error
	d.Each, eachErr = difference(base.Sources.Each, next.Sources.Each)
	d.Memory, memoryErr = difference(base.Memory, next.Memory)
	if d.Spent += len(d.Each) + len(d.Memory); d.Spent < size {
		next.Sources.Each, next.Memory, next.Delta = nil, nil, &d
	}
	return next, errors.Join(eachErr, memoryErr)
}

// expandRecord is readRecord with the values that a delta stands for.
func (t *Table) expandRecord(ctx context.Context, name string) (record, error) {
	stored, err := t.readRecord(ctx, name)
	if stored.Delta == nil {
		return stored, err
	}
	base, err := t.readRecord(ctx, stored.Delta.Base)
	if err != nil {
		return record{}, err
	}
	var eachErr, memoryErr error
	stored.Sources.Each, eachErr = patch(base.Sources.Each, stored.Delta.Each)
	stored.Memory, memoryErr = patch(base.Memory, stored.Delta.Memory)
	if err := errors.Join(eachErr, memoryErr); err != nil {
		return record{}, damagef("%s is damaged (%w): %s", name, err, adviceForRecord)
	}
	return stored, nil
}

func difference(base, value []byte) ([]byte, error) {
	if len(value) == 0 {
		return nil, nil
	}
	// The default level's tables lose the start of a long dictionary.
	level := zstd.SpeedDefault
	if len(base) > 256<<10 {
		level = zstd.SpeedBetterCompression
	}
	encoder, err := zstd.NewWriter(nil,
		zstd.WithEncoderDictRaw(0, base), zstd.WithEncoderLevel(level), zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true))
	if err != nil {
		return nil, err
	}
	return encoder.EncodeAll(value, nil), encoder.Close()
}

func patch(base, frame []byte) ([]byte, error) {
	if len(frame) == 0 {
		return nil, nil
	}
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderDictRaw(0, base), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	return decoder.DecodeAll(frame, nil)
}
