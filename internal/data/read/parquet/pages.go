package parquet

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	pqschema "github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/apache/thrift/lib/go/thrift"
)

var (
	errPageChecksum = errors.New("a page does not match its checksum")
	errPageHeader   = errors.New("a page's header has an impossible count")
)

// pageHeader describes a page, whose stored bytes begin at offset.
type pageHeader struct {
	kind                         file.PageType
	offset, stored, size, values int64
	checksum                     uint32
	encoding                     parquet.Encoding
	isCompressed                 bool
	// A data page of version 1 says how its levels are encoded, and one of version 2 how long they are.
	definitions, repetitions         parquet.Encoding
	definitionBytes, repetitionBytes int64
}

// nextPage takes the chunk's next dictionary or page with values. The chunk must have values left.
func (c *chunk) nextPage(t *thriftReader) (pageHeader, error) {
	for {
		t.seek(c.start)
		page := readPageHeader(t)
		if t.err != nil {
			return page, t.err
		}
		isDictionary := page.kind == file.PageTypeDictionaryPage
		page.isCompressed = page.isCompressed && c.codec != compress.Codecs.Uncompressed
		if !c.canHold(page) {
			return page, errPageHeader
		}
		if c.start = page.offset + page.stored; !isDictionary {
			c.values -= page.values
		}
		if isDictionary || page.values > 0 {
			return page, nil
		}
	}
}

// canHold keeps a damaged header from asking for much memory: the footer must bear it out.
func (c *chunk) canHold(page pageHeader) bool {
	// Some writers' footers are wrong about a chunk's unpacked size, so a page may always have this much.
	const usualBytes = 8 << 20
	values := c.values
	if page.kind == file.PageTypeDictionaryPage {
		values = 8 * page.size // A boolean takes a bit.
	}
	return max(page.stored, page.size, page.values, page.definitionBytes, page.repetitionBytes) <= math.MaxInt32 &&
		page.values <= values && page.offset+page.stored <= c.end && page.size <= max(c.size, usualBytes) &&
		(page.isCompressed || page.size == page.stored) && page.definitionBytes+page.repetitionBytes <= min(page.stored, page.size)
}

// readPageHeader reads a PageHeader. The numbers are the ids in parquet.thrift.
func readPageHeader(t *thriftReader) pageHeader {
	var v1, dictionary, v2 numbers
	header := t.readStruct(func(field thriftField) bool {
		switch field {
		case thriftField{5, thrift.STRUCT}:
			v1 = t.readStruct(nil, 1, 2, 3, 4)
		case thriftField{7, thrift.STRUCT}:
			dictionary = t.readStruct(nil, 1, 2)
		case thriftField{8, thrift.STRUCT}:
			v2 = t.readStruct(nil, 1, 2, 3, 4, 5, 6)
		default:
			return false
		}
		return true
	}, 1, 2, 3)
	page := pageHeader{
		kind: file.PageType(header.of[1]), size: header.of[2], stored: header.of[3], checksum: uint32(header.of[4]),
		offset: t.offset(), isCompressed: true,
	}
	switch {
	case page.kind == file.PageTypeDataPage && v1.isSet[1]:
		page.values, page.encoding = v1.of[1], parquet.Encoding(v1.of[2])
		page.definitions, page.repetitions = parquet.Encoding(v1.of[3]), parquet.Encoding(v1.of[4])
	case page.kind == file.PageTypeDictionaryPage && dictionary.isSet[1]:
		page.values, page.encoding = dictionary.of[1], parquet.Encoding(dictionary.of[2])
	case page.kind == file.PageTypeDataPageV2 && v2.isSet[1]:
		page.values, page.encoding, page.isCompressed = v2.of[1], parquet.Encoding(v2.of[4]), !v2.isFalse[7]
		page.definitionBytes, page.repetitionBytes = v2.of[5], v2.of[6]
	case page.kind == file.PageTypeIndexPage: // It has no values, and so is passed over.
	default:
		t.fail(errors.New("a page is neither a dictionary nor data"))
	}
	return page
}

// pageReader gives the library's decoders the pages of a chunk. The library's own ignores checksums, allocates whatever a
// page asks for, and keeps each column's compressed page too.
type pageReader struct {
	// The methods for seeking are never called.
	file.PageReader
	chunk  chunk
	thrift *thriftReader
	// The buffers are as large as the chunk's demand. All columns share the one for compressed bytes.
	dictionary, data, compressed []byte

	page file.Page
	err  error
}

func decodePages(column *pqschema.Column, pages file.PageReader) file.ColumnChunkReader {
	//nolint:staticcheck // Nothing else decodes pages that the library has not read itself.
	return file.NewColumnReader(column, pages, memory.DefaultAllocator, nil)
}

func (p *pageReader) Page() file.Page { return p.page }
func (p *pageReader) Err() error      { return p.err }

// GetDictionaryPage is called only if no dictionary came before the page that needs one.
func (p *pageReader) GetDictionaryPage() (*file.DictionaryPage, error) {
	return nil, errors.New("a dictionary is missing")
}

func (p *pageReader) Next() bool {
	if p.err != nil || p.chunk.values == 0 {
		return false
	}
	p.page, p.err = p.read()
	return p.err == nil
}

func (p *pageReader) read() (file.Page, error) {
	h, err := p.chunk.nextPage(p.thrift)
	if err != nil {
		return nil, err
	}
	if h.kind == file.PageTypeDictionaryPage {
		content := p.dictionary[:h.size]
		return file.NewDictionaryPage(memory.NewBufferBytes(content), int32(h.values), h.encoding), p.load(h, content)
	}
	content := p.data[:h.size]
	if err := p.load(h, content); err != nil {
		return nil, err
	}
	values, err := afterLevels(p.chunk.column, h, content)
	if err != nil {
		return nil, err
	}
	if len(values) == 0 { // All are null, and the other decoders would look for a header.
		h.encoding = parquet.Encodings.Plain
	}
	if err = checkDeltas(h.encoding, values); err == nil && recodedBytes(p.chunk.column, h.encoding) > 0 {
		room, levels := p.data[h.size:h.size], content[:len(content)-len(values)]
		content, err = appendRecoded(append(room, levels...), p.chunk.column, h, values)
		h.encoding = parquet.Encodings.Plain
	}
	buffer, size := memory.NewBufferBytes(content), int32(len(content))
	if h.kind == file.PageTypeDataPage {
		return file.NewDataPageV1(buffer, int32(h.values), h.encoding, h.definitions, h.repetitions, size), err
	}
	return file.NewDataPageV2(buffer, int32(h.values), 0, 0, h.encoding, int32(h.definitionBytes), int32(h.repetitionBytes), size, false), err
}

// load fills content with the page, once that has matched its checksum.
func (p *pageReader) load(h pageHeader, content []byte) error {
	stored := content
	if h.isCompressed {
		stored = p.compressed[:h.stored]
	}
	if _, err := p.thrift.file.ReadAt(stored, h.offset); err != nil {
		return err
	}
	// Some writers store a zero for none.
	if h.checksum != 0 && crc32.ChecksumIEEE(stored) != h.checksum {
		return fmt.Errorf("in the column %s, %w", p.chunk.column.Path(), errPageChecksum)
	}
	if !h.isCompressed {
		return nil
	}
	levels := copy(content, stored[:h.definitionBytes+h.repetitionBytes])
	return decompress(p.chunk.codec, content[levels:], stored[levels:])
}
