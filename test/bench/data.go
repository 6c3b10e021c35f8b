package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const inbox = "inbox"

// firstDay is early enough for 10,000 daily files to be in the past.
var firstDay = time.Date(1990, 1, 1, 0, 0, 0, 0, time.UTC)

// shape is a kind of daily file.
type shape struct {
	name    string
	rows    int
	columns []column
	// csvOptions are what else DuckDB needs to read it, each after a comma.
	csvOptions string
}

// column has a type in DuckDB's words, and writes a row's cell.
type column struct {
	name, sqlType string
	write         func(out []byte, r *record) []byte
}

type record struct {
	*rand.Rand
	id  int
	day string
}

var salesColumns = []column{
	{"id", "BIGINT", func(out []byte, r *record) []byte { return strconv.AppendInt(out, int64(r.id), 10) }},
	{"store", "VARCHAR", func(out []byte, r *record) []byte { return appendPadded(append(out, 'S'), r.IntN(400), 3) }},
	{"postcode", "VARCHAR", func(out []byte, r *record) []byte { return appendPadded(out, r.IntN(100_000), 5) }},
	{"amount", "DECIMAL(18,2)", func(out []byte, r *record) []byte {
		return appendPadded(append(strconv.AppendInt(out, r.Int64N(5000), 10), '.'), r.IntN(100), 2)
	}},
	{"quantity", "BIGINT", func(out []byte, r *record) []byte { return strconv.AppendInt(out, 1+r.Int64N(20), 10) }},
	{"day", "DATE", func(out []byte, r *record) []byte { return append(out, r.day...) }},
	{"note", "VARCHAR", func(out []byte, r *record) []byte { return fmt.Appendf(out, "%016x%016x", r.Uint64(), r.Uint64()) }},
}

var (
	sales      = shape{name: "sales", rows: 200_000, columns: salesColumns}
	smallSales = shape{name: "small", rows: 20, columns: salesColumns}
	wideText   = shape{name: "wide", rows: 5000, columns: wideColumns(200)}
	widestText = shape{name: "widest", rows: 1000, columns: wideColumns(2000)}
)

// with returns the shape under another name, with one column written in another way.
func (s shape) with(name string, rows int, changed string, write func(out []byte, r *record) []byte) shape {
	s.name, s.rows, s.columns = name, rows, slices.Clone(s.columns)
	s.columns[slices.IndexFunc(s.columns, func(c column) bool { return c.name == changed })].write = write
	return s
}

// longRows has days of 10,000 rows, whose notes are that many kilobytes of random digits.
func longRows(kilobytes int) shape {
	return sales.with(fmt.Sprint("long", kilobytes, "k"), 10_000, "note", func(out []byte, r *record) []byte {
		for range kilobytes * 1000 / 16 {
			out = fmt.Appendf(out, "%016x", r.Uint64())
		}
		return out
	})
}

func appendPadded(out []byte, n, digits int) []byte {
	text := strconv.Itoa(n)
	return append(append(out, "00000"[:digits-len(text)]...), text...)
}

// wideColumns are the usual ones, and then quoted texts: a few words, or many with commas and now and then a quote.
func wideColumns(count int) []column {
	words := strings.Fields("red green blue north south large small wool linen cotton paid open late void")
	columns := append([]column{}, salesColumns...)
	for i := len(columns); i < count; i++ {
		columns = append(columns, column{fmt.Sprint("text", i), "VARCHAR", func(out []byte, r *record) []byte {
			out = append(append(out, '"'), words[r.IntN(len(words))]...)
			if i%2 == 0 {
				out = strconv.AppendInt(append(append(append(out, ", "...), words[r.IntN(len(words))]...), ' '), r.Int64N(10_000), 10)
			}
			if i%2 == 0 && r.IntN(50) == 0 {
				out = append(out, `""`...)
			}
			return append(out, '"')
		}})
	}
	return columns
}

// dataset is the first days of a shape, in a folder of its own.
type dataset struct {
	shape
	days int
}

func (d dataset) folder() string { return fmt.Sprint(d.name, d.days) }

func (d dataset) totalRows() int64 { return int64(d.rows * d.days) }

func (b *bench) path(levels ...string) string {
	return filepath.Join(append([]string{b.dir}, levels...)...)
}

func (b *bench) folderOf(d dataset) string { return b.path(inbox, d.folder()) }

func fileOf(day int) string { return firstDay.AddDate(0, 0, day).Format("sales_20060102") }

// generate writes each day of a shape once, and links it into the datasets that have it.
func (b *bench) generate(ctx context.Context, d dataset) error {
	if err := errors.Join(os.MkdirAll(b.path(d.name), 0o755), os.MkdirAll(b.folderOf(d), 0o755)); err != nil {
		return err
	}
	for day := 0; day < d.days && ctx.Err() == nil; day++ {
		name := fileOf(day) + ".csv"
		if _, err := os.Stat(b.path(d.name, name)); err != nil {
			if err := d.write(b.path(d.name, name), day); err != nil {
				return err
			}
		}
		if err := os.Link(b.path(d.name, name), filepath.Join(b.folderOf(d), name)); err != nil && !errors.Is(err, os.ErrExist) {
			return err
		}
	}
	return ctx.Err()
}

// copyForStores links a dataset's files into a folder for each store.
func (b *bench) copyForStores(d dataset, stores []string) error {
	files, err := filepath.Glob(filepath.Join(b.folderOf(d), "*.csv"))
	for _, store := range stores {
		folder := filepath.Join(b.folderOf(d), store)
		err = errors.Join(err, os.RemoveAll(folder), os.Mkdir(folder, 0o755))
		for _, file := range files {
			err = cmp.Or(err, os.Link(file, filepath.Join(folder, filepath.Base(file))))
		}
	}
	// Linking changes a file's ctime, and one that has only just changed is read again.
	time.Sleep(3 * time.Second)
	return err
}

func (s shape) write(path string, day int) error {
	file, err := os.Create(path + ".part")
	if err != nil {
		return err
	}
	date := firstDay.AddDate(0, 0, day)
	r, out := record{Rand: rand.New(rand.NewPCG(1, uint64(day))), day: date.Format(time.DateOnly)}, bufio.NewWriter(file)
	var line []byte
	for row := -1; row < s.rows; row++ {
		r.id, line = day*s.rows+row+1, line[:0]
		for _, c := range s.columns {
			if row < 0 {
				line = append(line, c.name...)
			} else {
				line = c.write(line, &r)
			}
			line = append(line, ',')
		}
		line[len(line)-1] = '\n'
		_, _ = out.Write(line) // Flush reports a failure.
	}
	if err := errors.Join(out.Flush(), file.Close(), os.Chtimes(file.Name(), date, date)); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
