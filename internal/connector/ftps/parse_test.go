package ftps

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("parsing", func() {
	reads := func(parse func(string) (item, bool)) func(string, item) {
		return func(line string, want item) {
			got, ok := parse(line)
			Expect(ok).To(BeTrue())
			Expect(got).To(Equal(want))
		}
	}

	DescribeTable("a line of LIST", reads(parseListLine),
		Entry(nil, "-rw-r--r--    1 0        0              12 Dec 31 11:10 a b.csv", item{name: "a b.csv", size: 12}),
		Entry(nil, "-rw-r--r--+ 1 bank domain users 010 Jan  2  2020  a", item{name: " a", size: 10}),
		Entry(nil, "-rw-r--r-- 1 7 5 2 Jan 2020 9 Feb 3 2021 x", item{name: "9 Feb 3 2021 x", size: 5}),
		Entry(nil, "-rw-r--r-- 1 a b 5 2026-01-02 03:04 a -> b", item{name: "a -> b", size: 5}),
		Entry(nil, "drwxr-xr-x folder 0 Dec 31 11:10 in", item{name: "in", kind: isFolder}),
		Entry(nil, "lrwxrwxrwx 1 0 0 1 Dec 31 11:10 l -> d", item{name: "l", kind: isLink}),
		Entry(nil, "crw-rw-rw- 1 0 0 1, 3 Dec 31 11:10 null", item{kind: isNothing}),
		Entry(nil, "total 8", item{kind: isNothing}),
		Entry(nil, "12-31-26  11:10AM       <DIR>          in box", item{name: "in box", kind: isFolder}),
		Entry(nil, "12-31-2026  23:10                  12 5 a.csv", item{name: "5 a.csv", size: 12}),
	)

	DescribeTable("a line of MLSD", reads(parseFacts),
		Entry(nil, "Type=File;Size=3;Modify=20261231111012.5;  a; B", item{name: " a; B", size: 3, modTime: time.Date(2026, 12, 31, 11, 10, 12, 0, time.UTC)}),
		Entry(nil, "type=file;modify=soon; a", item{name: "a", size: unknownSize}),
		Entry(nil, "type=OS.unix=slink:/a b-c;size=4; l", item{name: "l", kind: isLink, size: 4}),
		Entry(nil, "type=OS.unix=chr-1/3; null", item{name: "null", kind: isNothing, size: unknownSize}),
	)

	DescribeTable("refuses a line", func(line string) {
		_, asList := parseListLine(line)
		_, asFacts := parseFacts(line)
		Expect(asList || asFacts).To(BeFalse())
	},
		Entry(nil, "a.csv"),
		Entry(nil, "total 8.csv"),
		Entry(nil, "-rw-r--r-- 1 a b 99999999999999999999 Dec 31 11:10 a"),
		Entry(nil, "-rw-r--r-- 1 a b 5 Dez 31 11:10 a"),
		Entry(nil, "lrwxrwxrwx 1 0 0 1 Dec 31 11:10 a -> b -> c"),
		Entry(nil, "size=3; a"),
		Entry(nil, "type=file;size=-3; a"),
		Entry(nil, "type=file;size=3;"),
	)

	DescribeTable("a passive port", func(text string, want int) {
		port, ok := parsePort(text)
		Expect(ok).To(Equal(want > 0))
		Expect(!ok || port == want).To(BeTrue())
	},
		Entry(nil, "Entering Extended Passive Mode (|||57691|)", 57691),
		Entry(nil, "Entering Passive Mode (10,0,0,1,4,1).", 1025),
		Entry(nil, "(|||65536|)", 0),
		Entry(nil, "(10,0,0,1,256,1)", 0),
		Entry(nil, "(10,0,0,1,0,0)", 0),
	)

	It("reads a folder with a quote in its name", func() {
		Expect(parseFolder(`"/a ""b""" is "current"`)).To(Equal(`/a "b"`))
	})
})

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"-rw-r--r-- 1 0 0 12 Dec 31 11:10 a", "12-31-26  11:10AM <DIR> in", "type=file;size=3;modify=20261231111012; a", "(1,2,3,4,5,6)", `"/a"`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		for _, parse := range []func(string) (item, bool){parseListLine, parseFacts} {
			it, ok := parse(line)
			if ok && it.kind != isNothing && (it.name == "" || it.size < unknownSize || !strings.Contains(line, it.name)) {
				t.Errorf("%q gives %+v", line, it)
			}
		}
		if port, ok := parsePort(line); ok && (port < 1 || port > 65535) {
			t.Errorf("%q gives the port %d", line, port)
		}
		if folder := parseFolder(line); !strings.Contains(line, strings.ReplaceAll(folder, `"`, `""`)) {
			t.Errorf("%q gives the folder %q", line, folder)
		}
	})
}
