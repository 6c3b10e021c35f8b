package parquetfile

import (
	"context"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/parquet/metadata"

	"daybook.dev/daybook/internal/data/schema"
)

// copier fills a Writer from stored files, one column chunk at a time.
type copier struct {
	*Writer
	columns schema.Columns
	opened  []*stored
	decoder decoder
	group   Group
}

func (c *copier) forgetValues() {
	c.group.reset()
	c.decoder.forget()
}

// appendGroup writes the kept rows of some runs as one row group, if there are any.
func (c *copier) appendGroup(ctx context.Context, runs []run) error {
	rows := 0
	for _, r := range runs {
		rows += r.kept
	}
	if rows == 0 {
		return c.eachColumn(ctx, func(column int) error { return c.decode(runs, column) })
	}
	group := c.footer.AppendRowGroup()
	group.SetNumRows(rows)
	if err := c.eachColumn(ctx, func(column int) error { return c.appendChunk(group.NextColumnChunk(), runs, column) }); err != nil {
		return err
	}
	c.written.Rows, c.groups = c.written.Rows+int64(rows), c.groups+1
	return group.Finish(0, c.groups-1)
}

func (c *copier) eachColumn(ctx context.Context, do func(column int) error) error {
	for i, column := range c.columns {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := do(i); err != nil {
			return fmt.Errorf("column %s: %w", column.Name, err)
		}
		c.forgetValues()
	}
	return nil
}

func (c *copier) decode(runs []run, column int) error {
	for _, r := range runs {
		if from := r.cursors[column]; r.kept == 0 && from.isBefore(len(r.keep)) {
			from.group++
		} else if err := from.take(&c.decoder, &c.group.Values, r.keep); err != nil {
			return err
		}
	}
	return nil
}

func (c *copier) appendChunk(to *metadata.ColumnChunkMetaDataBuilder, runs []run, column int) error {
	r := runs[0]
	if from := r.cursors[column]; len(runs) == 1 && r.kept == len(r.keep) && from.isBefore(r.kept) && from.file.isOwn && !from.widens {
		return c.appendAsItIs(to, from)
	}
	if err := c.decode(runs, column); err != nil {
		return err
	}
	g := &c.group
	g.pages, g.chunks = g.pages[:0], g.chunks[:0]
	g.Encode(c.columns[column])
	return c.writeChunk(to, column, g.chunks[0], g.pages)
}

// appendAsItIs copies the bytes and the statistics of a cursor's next chunk.
func (c *copier) appendAsItIs(to *metadata.ColumnChunkMetaDataBuilder, from *cursor) error {
	old := from.file.MetaData().RowGroups[from.group].Columns[from.index].MetaData
	from.group++
	start, place := old.DataPageOffset, metadata.ChunkMetaInfo{
		NumValues: old.NumValues, IndexPageOffset: -1, CompressedSize: old.TotalCompressedSize, UncompressedSize: old.TotalUncompressedSize,
	}
	if old.GetDictionaryPageOffset() > 0 {
		start, place.DictPageOffset = old.GetDictionaryPageOffset(), c.sink.Tell()
	}
	place.DataPageOffset = c.sink.Tell() + old.DataPageOffset - start
	if _, err := io.CopyN(&c.sink, io.NewSectionReader(from.file.content, start, old.TotalCompressedSize), old.TotalCompressedSize); err != nil {
		return err
	}
	err := to.Finish(place, false, false, metadata.EncodingStats{})
	made := to.Contents().MetaData
	made.Codec, made.Encodings, made.EncodingStats, made.Statistics = old.Codec, old.Encodings, old.EncodingStats, old.Statistics
	return err
}
