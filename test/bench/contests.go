package main

import "fmt"

const usualDays, yearDays = 30, 365

func (b *bench) contests() []contest {
	usual, tenfold := dataset{sales, usualDays}, dataset{sales, 10 * usualDays}
	wide, small := dataset{wideText, usualDays}, dataset{smallSales, 10_000}
	return []contest{
		{"SFTP to table", b.snapshot(usual, overSFTP), []rival{{b.afterRclone(usual, duckDB), 0.7}, {b.afterRclone(usual, typedDuckDB), 0.7}}},
		{"Volume to table", b.snapshot(usual, onVolume), []rival{
			{duckDB(usual, b.folderOf(usual)), 0.8}, {typedDuckDB(usual, b.folderOf(usual)), 0.8}, {b.polars(usual, scanCSV, ".csv"), 0.8},
		}},
		// With many columns or files, DuckDB's own search for types takes most of its time, so it is told them.
		{"SFTP to table, 200 columns", b.snapshot(wide, overSFTP), []rival{{b.afterRclone(wide, typedDuckDB), 0.7}}},
		{"Volume to table, 200 columns", b.snapshot(wide, onVolume), []rival{{typedDuckDB(wide, b.folderOf(wide)), 0.8}, {b.polars(wide, scanCSV, ".csv"), 1}}},
		{"10,000 small files over SFTP", b.snapshot(small, overSFTP), []rival{{b.afterRclone(small, typedDuckDB), 1}}},
		{"No file changed", b.unchanged(usual), []rival{{called("a full refresh", b.snapshot(usual, onVolume)), 0.05}}},
		{"Ten times the size", b.snapshot(tenfold, onVolume), []rival{{called("the usual size", b.snapshot(usual, onVolume)), 11}}},
		b.appending("`_file`", "_file"),
		b.appending("`_param_day, id`", "_param_day", "id"),
		{"The 400th night", b.night(400), []rival{{called("the 30th", b.night(30)), 1.3}}},
	}
}

// earlierTables keeps an earlier worker from the tables that this one has written.
const earlierTables = "earlier-tables"

// against returns the contests with another worker as their only rival.
func (b *bench) against(worker string) []contest {
	const goal = 1.1
	earlier, contests := *b, b.contests()
	earlier.worker, earlier.tables = worker, earlierTables
	for i, c := range earlier.contests() {
		contests[i].rivals = []rival{{called("the earlier worker", c.daybook), goal}}
	}
	return contests
}

func (b *bench) appending(label string, keys ...string) contest {
	return contest{
		fmt.Sprintf("Appending 3 days to %d, by %s", yearDays, label), b.appendTo(yearDays, keys),
		[]rival{{called(fmt.Sprint("to ", usualDays), b.appendTo(usualDays, keys)), 1.3}},
	}
}

func called(name string, e entrant) entrant {
	e.name = name
	return e
}
