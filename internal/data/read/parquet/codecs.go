package parquet

import (
	"encoding/binary"
	"errors"
	"sync"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
)

var errPageSize = errors.New("a page is not of the size that its header says")

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) { return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true)) })

// decompress fills out exactly. Whatever size the compressed bytes claim, it allocates no other room for them.
func decompress(codec compress.Compression, out, in []byte) error {
	if len(out) == 0 { // Writers differ in whether they compress nothing.
		return nil
	}
	decoded, err := decode(codec, out[:len(out):len(out)], in)
	if err == nil && len(decoded) != len(out) {
		return errPageSize
	}
	copy(out, decoded)
	return err
}

func decode(codec compress.Compression, out, in []byte) ([]byte, error) {
	switch codec {
	case compress.Codecs.Snappy:
		if size, err := snappy.DecodedLen(in); err != nil || size != len(out) {
			return nil, errPageSize
		}
	case compress.Codecs.Zstd:
		decoder, err := zstdDecoder()
		if err != nil {
			return nil, err
		}
		return decoder.DecodeAll(in, out[:0])
	case compress.Codecs.Lz4:
		// Nothing says whether the writer has used Hadoop's framing or none.
		if decodeHadoop(out, in) {
			return out, nil
		}
		codec = compress.Codecs.Lz4Raw
	}
	decoder, err := compress.GetCodec(codec)
	if err != nil {
		return nil, err
	}
	return compress.Decode(decoder, out, in)
}

// decodeHadoop reports whether in is frames that fill out. A frame is its size, and blocks that each follow their own.
func decodeHadoop(out, in []byte) bool {
	cutSize := func() (size int, ok bool) {
		if len(in) < 4 {
			return 0, false
		}
		size, in = int(binary.BigEndian.Uint32(in)), in[4:]
		return size, true
	}
	for len(out) > 0 {
		left, ok := cutSize()
		if !ok || left > len(out) {
			return false
		}
		for left > 0 {
			size, ok := cutSize()
			if !ok || size > len(in) {
				return false
			}
			block, err := decode(compress.Codecs.Lz4Raw, out[:left:left], in[:size])
			if err != nil {
				return false
			}
			in, out, left = in[size:], out[len(block):], left-len(block)
		}
	}
	return len(in) == 0
}
