package batch_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/data/batch"
	"daybook.dev/daybook/internal/data/schema"
)

func TestBatch(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Batch")
}

const plenty = 1 << 30

var text = schema.Column{Type: schema.Text}

// put adds a row of texts.
func put(line *batch.Line, texts ...string) error {
	size := 0
	for _, t := range texts {
		size += batch.CellBytes + len(t)
	}
	b, _, err := line.Take([]int{size})
	for i := 0; err == nil && i < len(texts); i++ {
		b.SetText(i, b.Rows-1, []byte(texts[i]))
	}
	return err
}

func numbered(count int) (texts []string) {
	for i := range count {
		texts = append(texts, fmt.Sprintf("%05d", i))
	}
	return texts
}

// collector is an Encoder that gives the texts of each batch's first column to flush.
type collector struct {
	texts []string
	flush func([]string) error
}

func (c *collector) Encode(b *batch.Batch) error {
	c.texts = nil
	for row := range b.Rows {
		c.texts = append(c.texts, string(b.Text(0, row)))
	}
	return nil
}

func (c *collector) Flush() error { return c.flush(c.texts) }

func lineTo(size batch.Size, memory int64, flush func([]string) error) *batch.Line {
	return batch.NewLine(schema.Columns{text}, size, memory, func() batch.Encoder { return &collector{flush: flush} })
}

// collected returns the rows that fill gives to a Line.
func collected(fill func(*batch.Line) error) (all []string, _ error) {
	line := lineTo(batch.Small, plenty, func(texts []string) error {
		all = append(all, texts...)
		return nil
	})
	err := line.Finish(fill(line))
	return all, err
}
