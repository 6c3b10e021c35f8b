package main

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/xuri/excelize/v2"
)

func (b *bench) otherFormats() []contest {
	usual, books := dataset{sales, usualDays}, dataset{sales, 5}
	files := func(d dataset, extension string) string { return b.folderOf(d) + "/*" + extension }
	const typed = "DuckDB CLI, told the types"
	// One file, as DuckDB writes it by default: its row groups have 122,880 rows, however wide they are.
	fromParquet := func(name string, d dataset) contest {
		return contest{
			"Parquet to table, " + name, b.converted(d, ".parquet", 1, d.withDuckDB(b.folderOf(d)+"/*.csv")),
			[]rival{{copyingWithDuckDB("DuckDB CLI", d, quoted(files(d, ".parquet"))), 1}},
		}
	}
	return []contest{
		{"JSON lines to table", b.converted(usual, ".jsonl", usual.days, usual.withDuckDB("")), []rival{
			{copyingWithDuckDB(typed, usual, fmt.Sprintf("read_ndjson(%s, columns = %s)", quoted(files(usual, ".jsonl")), usual.types())), 1},
			{b.polars(usual, scanJSON, ".jsonl"), 1},
		}},
		{"Gzip CSV to table", b.converted(usual, ".csv.gz", usual.days, usual.withDuckDB("")), []rival{
			{copyingWithDuckDB(typed, usual, typedFiles(usual, files(usual, ".csv.gz"))), 1}, {b.polars(usual, scanCSV, ".csv.gz"), 1},
		}},
		{"XLSX to table, 1,000,000 rows", b.converted(books, ".xlsx", books.days, books.asWorkbook), []rival{{b.polars(books, readExcel, ".xlsx"), 1}}},
		fromParquet("200 columns", dataset{wideText, usualDays}),
		fromParquet("2,000 columns", dataset{widestText, 10}),
		fromParquet("140,000 rows of 2 KB", dataset{longRows(2), 14}),
	}
}

// conversion writes a CSV file in the format that the extension of to names.
type conversion func(ctx context.Context, from, to string) error

// converted reads a dataset's first days from files of another format, which it makes beside the CSV files and keeps.
func (b *bench) converted(d dataset, extension string, days int, convert conversion) entrant {
	spec := wholeFolder(d, onVolume)
	spec.Files.Pattern = "*" + extension
	return entrant{
		name: "Daybook", data: d, result: newTable,
		prepare: func(ctx context.Context) error {
			for day := range days {
				path, unfinished := filepath.Join(b.folderOf(d), fileOf(day)), b.path("unfinished"+extension)
				if _, err := os.Stat(path + extension); err == nil {
					continue
				}
				if err := convert(ctx, path+".csv", unfinished); err != nil {
					return err
				}
				if err := errors.Join(os.Chtimes(unfinished, firstDay, firstDay), os.Rename(unfinished, path+extension)); err != nil {
					return err
				}
			}
			return nil
		},
		run: func(ctx context.Context, work string) (cost, error) {
			return b.refresh(ctx, job{spec: spec, tables: filepath.Join(work, "table"), wantRows: d.totalRows()}, work)
		},
	}
}

// withDuckDB converts each file, or all those of a glob in its place.
func (d dataset) withDuckDB(glob string) conversion {
	return func(ctx context.Context, from, to string) error {
		_, err := copying("FROM "+typedFiles(d, cmp.Or(glob, from)), to, "")(ctx, "")
		return err
	}
}

// asWorkbook writes numbers and dates as such, and shares the strings, as Excel does.
func (d dataset) asWorkbook(_ context.Context, from, to string) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		return err
	}
	const sheet, shortDate = "Sheet1", 14
	book := excelize.NewFile()
	dates, err := book.NewStyle(&excelize.Style{NumFmt: shortDate})
	for y, row := range rows {
		for x, text := range row {
			cell, _ := excelize.CoordinatesToCellName(x+1, y+1)
			switch kind := d.columns[x].sqlType; {
			case y == 0 || kind == "VARCHAR":
				err = cmp.Or(err, book.SetCellStr(sheet, cell, text))
			case kind == "DATE":
				day, _ := time.Parse(time.DateOnly, text)
				serial := day.Sub(time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)) / (24 * time.Hour)
				err = cmp.Or(err, book.SetCellDefault(sheet, cell, strconv.Itoa(int(serial))), book.SetCellStyle(sheet, cell, cell, dates))
			default:
				err = cmp.Or(err, book.SetCellDefault(sheet, cell, text))
			}
		}
	}
	return errors.Join(err, book.SaveAs(to), book.Close())
}
