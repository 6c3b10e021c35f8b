package parquetfile

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/bits"
	"slices"
)

const (
	maxEntries = 1 << 15
	// trialValues is how many values are sampled before the dictionary is dropped for a column of nearly all distinct ones.
	trialValues = 4096
	// maxDictionaryBytes rules out large dictionaries, which Writer.Append would compress while other row groups wait.
	maxDictionaryBytes = 1 << 20
)

// dictionary collects a column's distinct values, if they are few enough to save space.
type dictionary struct {
	// keys are the entries, and firsts the position at which each first occurs among the values.
	keys   []int64
	firsts []int32
	// indexes holds each value's entry.
	indexes []uint16
	// slots is a hash table of entries, counted from 1.
	slots []uint16
	limit int
	// batchKeys are those of the texts being added.
	batchKeys []int64
}

var textSeed = maphash.MakeSeed()

func (d *dictionary) reset(values int) {
	d.keys, d.firsts, d.indexes = d.keys[:0], d.firsts[:0], slices.Grow(d.indexes[:0], values)
	d.limit = min(values/4, maxEntries)
	size := 2 << bits.Len(uint(d.limit))
	d.slots = slices.Grow(d.slots[:0], size)[:size]
	clear(d.slots)
}

func (d *dictionary) ofNumbers(numbers []int64) bool {
	d.reset(len(numbers))
	for batch := range slices.Chunk(numbers, trialValues) {
		if !d.add(batch) {
			return false
		}
	}
	return len(numbers) > 0
}

// ofTexts gives up in the rare case that two texts have the same key.
func (d *dictionary) ofTexts(texts [][]byte) bool {
	d.reset(len(texts))
	for batch := range slices.Chunk(texts, trialValues) {
		d.batchKeys = slices.Grow(d.batchKeys[:0], len(batch))[:len(batch)]
		keys, anyKey := d.batchKeys, int64(0)
		for i, text := range batch {
			switch {
			case len(text) < 8 && cap(text) >= 8:
				keys[i] = shortKey(text[:8], len(text))
			case i > 0 && isSameSlice(text, batch[i-1]):
				keys[i] = keys[i-1]
			case len(text) < 8:
				keys[i] = shortKey(append(make([]byte, 0, 8), text...)[:8], len(text))
			default:
				keys[i] = int64(maphash.Bytes(textSeed, text)) | math.MinInt64
			}
			anyKey |= keys[i]
		}
		if !d.add(keys) || anyKey < 0 && !d.endsWith(batch, texts) {
			return false
		}
	}
	size := 0
	for _, first := range d.firsts {
		size += len(texts[first])
	}
	return len(texts) > 0 && size <= maxDictionaryBytes
}

// shortKey is the first length bytes of eight, and that length. No other text has this key, since a hashed one is negative.
func shortKey(eight []byte, length int) int64 {
	return int64(binary.LittleEndian.Uint64(eight)&(1<<(8*length&63)-1))<<3 | int64(length)
}

// endsWith reports whether the last indexes stand for these of the texts.
func (d *dictionary) endsWith(batch, texts [][]byte) bool {
	for i, index := range d.indexes[len(d.indexes)-len(batch):] {
		if entry := texts[d.firsts[index]]; !isSameSlice(entry, batch[i]) && !bytes.Equal(entry, batch[i]) {
			return false
		}
	}
	return true
}

func isSameSlice(a, b []byte) bool { return len(a) == len(b) && len(a) > 0 && &a[0] == &b[0] }

// add indexes more values, and reports whether the dictionary is still worth having.
func (d *dictionary) add(keys []int64) bool {
	const golden = 0x9e3779b97f4a7c15
	start, mask := len(d.indexes), uint64(len(d.slots)-1)
	shift := bits.LeadingZeros64(mask) & 63 // Only the product's top bits depend on all of a key's.
	d.indexes = d.indexes[:start+len(keys)]
	indexes, slots := d.indexes[start:], d.slots
	for i, key := range keys {
		slot := uint64(key) * golden >> shift
		for slots[slot] != 0 && d.keys[slots[slot]-1] != key {
			slot = (slot + 1) & mask
		}
		if slots[slot] == 0 {
			if len(d.keys) == d.limit {
				return false
			}
			d.keys, d.firsts = append(d.keys, key), append(d.firsts, int32(start+i))
			slots[slot] = uint16(len(d.keys))
		}
		indexes[i] = slots[slot] - 1
	}
	return len(d.keys) <= len(d.indexes)/16*15+16
}
