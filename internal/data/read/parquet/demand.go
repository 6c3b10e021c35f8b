package parquet

import (
	"fmt"
	"runtime"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	pqschema "github.com/apache/arrow-go/v18/parquet/schema"
)

const (
	// A row group whose columns need more than this together is taken apart on the scratch disk, if that helps.
	maxSideBySide = 128 << 20
	// maxStagingBytes is what several columns may need together while they are taken apart at once.
	maxStagingBytes = 24 << 20
	// decoderBytes is about what the decoders of any column hold.
	decoderBytes = 32 << 10
	// builtBytes is what a batch should hold of values that are put together, and so are not part of their page.
	builtBytes = 1 << 20
	// maxDemand is more than any worker has, and keeps sums from overflowing.
	maxDemand = 1 << 48
)

// demand is the memory that reading a chunk takes, as the headers of its pages tell.
type demand struct {
	// dictionary, data and compressed are the largest such pages, and decoder is what the library allocates.
	dictionary, data, compressed, decoder int64
	// batch is how many entries may be decoded at a time.
	batch int
}

func (c chunk) demand(t *thriftReader) (d demand, _ error) {
	if c.codec == compress.Codecs.Lzo {
		return d, fmt.Errorf("the column %s is compressed with LZO, which is not read: have it written with Snappy or Zstandard", c.column.Path())
	}
	var entries, lengths, built int64
	for c.values > 0 {
		page, err := c.nextPage(t)
		if err != nil {
			return d, damaged(err)
		}
		if page.isCompressed {
			d.compressed = max(d.compressed, page.stored)
		}
		if page.kind == file.PageTypeDictionaryPage {
			d.dictionary, entries = max(d.dictionary, page.size), max(entries, page.values)
			continue
		}
		d.data, built = max(d.data, page.size), max(built, longestBuilt(c.column, page))
		if size := recodedBytes(c.column, page.encoding); size > 0 {
			// The page is followed by its levels again, and by its values.
			d.data = max(d.data, 2*page.size+min(page.values*size, maxDemand))
		}
		if page.encoding == parquet.Encodings.DeltaByteArray || page.encoding == parquet.Encodings.DeltaLengthByteArray {
			lengths = max(lengths, 2*page.values)
		}
	}
	// The list of a dictionary's entries grows as they are used, and is then there twice.
	entryBytes := int64(2 * 12)
	if kind := c.column.PhysicalType(); kind == parquet.Types.ByteArray || kind == parquet.Types.FixedLenByteArray {
		entryBytes = 2 * 24
	}
	d.batch = batchOf(built)
	d.decoder = decoderBytes + entries*entryBytes + 4*lengths + int64(d.batch)*built
	return d, nil
}

// longestBuilt is the most bytes of a value that the library puts together.
func longestBuilt(column *pqschema.Column, page pageHeader) int64 {
	switch page.encoding {
	case parquet.Encodings.DeltaByteArray:
		return page.size
	case parquet.Encodings.ByteStreamSplit:
		return int64(column.TypeLength())
	}
	return 0
}

func batchOf(longestBuilt int64) int {
	return int(min(batchSize, max(1, builtBytes/max(1, longestBuilt))))
}

// layout is how a row group is read.
type layout struct {
	demands []demand
	// stagers is how many columns are decoded to the scratch disk at once, or 0 if all are read side by side.
	stagers int64
	// buffers is the bytes for pages. The first of them, or of each stager's share, are for a compressed one. total adds all other memory.
	compressed, buffers, total int64
}

func layOut(demands []demand) layout {
	direct, staged := layout{demands: demands}, layout{demands: demands}
	var compressed int64
	for _, d := range demands {
		compressed = max(compressed, d.compressed)
		direct.buffers, direct.total = direct.buffers+d.dictionary+d.data, direct.total+d.decoder
		staged.buffers, staged.total = max(staged.buffers, d.dictionary+d.data), max(staged.total, d.decoder)
	}
	for _, l := range []*layout{&direct, &staged} {
		l.compressed, l.buffers = compressed, l.buffers+compressed
		l.total += l.buffers
	}
	staged.stagers = max(1, min(int64(runtime.GOMAXPROCS(0)), maxStagingBytes/(staged.total+2*stagingBytes)))
	staged.buffers, staged.total = staged.stagers*staged.buffers, staged.stagers*staged.total+int64(len(demands))*stagedBufferBytes
	if direct.total > maxSideBySide && staged.total < direct.total/4*3 {
		return staged
	}
	return direct
}

func (g rowGroup) layOut(t *thriftReader) (_ layout, err error) {
	demands := make([]demand, len(g.chunks))
	for i, c := range g.chunks {
		if demands[i], err = c.demand(t); err != nil {
			return layout{}, err
		}
	}
	return layOut(demands), nil
}
