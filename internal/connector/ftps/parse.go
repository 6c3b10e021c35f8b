package ftps

import (
	"strconv"
	"strings"
	"time"

	"daybook.dev/daybook/internal/lazy"
)

type itemKind int

const (
	isFile itemKind = iota
	isFolder
	// isLink is also whatever else only the server's answers can tell from a file or a folder.
	isLink
	// isNothing is a pipe, a socket, a device, the folder itself, its parent, or a line that names nothing.
	isNothing
)

const unknownSize = -1

// item is a line of a listing.
type item struct {
	name string
	kind itemKind
	size int64
	// modTime is zero if it is not known to the second.
	modTime time.Time
}

const (
	month = `(?i:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)`
	day   = `(?:` + month + ` +\d\d?|\d\d? +` + month + `|\d{4}-\d\d-\d\d)`
)

var (
	unixLine    = lazy.Regexp(`^([-dlbcps])[-a-zA-Z]{9}\S? +(?:\S+ +){0,5}?(\d+) +` + day + ` +(?:\d\d?:\d\d(?::\d\d)?|\d{4}) (.+)$`)
	dosLine     = lazy.Regexp(`^\d{2,4}-\d\d-\d{2,4} +\d\d?:\d\d(?: ?[AP]M)? +(?:<DIR> +|(\d+) )(.+)$`)
	totalLine   = lazy.Regexp(`^total \d+$`)
	passivePort = lazy.Regexp(`\|\|\|(\d+)\||(?:\d+, ?){4}(\d+), ?(\d+)`)
	quoted      = lazy.Regexp(`"((?:[^"]|"")*)"`)
)

// parseListLine reads a line of LIST, as ls or Windows writes it. Its time has no zone and no seconds, and is not used.
func parseListLine(line string) (_ item, ok bool) {
	if m := dosLine().FindStringSubmatch(line); m != nil {
		if m[1] == "" {
			return item{name: m[2], kind: isFolder}, true
		}
		size, ok := parseSize(m[1])
		return item{name: m[2], size: size}, ok
	}
	m := unixLine().FindStringSubmatch(line)
	if m == nil {
		return item{kind: isNothing}, totalLine().MatchString(line)
	}
	switch name := m[3]; m[1] {
	case "-":
		size, ok := parseSize(m[2])
		return item{name: name, size: size}, ok
	case "d":
		return item{name: name, kind: isFolder}, true
	case "l":
		name, target, _ := strings.Cut(name, " -> ")
		return item{name: name, kind: isLink}, name != "" && !strings.Contains(target, " -> ")
	default:
		return item{kind: isNothing}, true
	}
}

// parseFacts reads a line of MLSD (RFC 3659).
func parseFacts(line string) (_ item, ok bool) {
	facts, name, _ := strings.Cut(line, "; ")
	it, hasType := item{name: name, size: unknownSize}, false
	for fact := range strings.SplitSeq(strings.ToLower(facts), ";") {
		switch key, value, _ := strings.Cut(fact, "="); key {
		case "type":
			it.kind, hasType = kindOf(value), true
		case "size":
			if it.size, ok = parseSize(value); !ok {
				return item{}, false
			}
		case "modify":
			it.modTime = parseTime(value)
		}
	}
	return it, hasType && name != ""
}

func kindOf(fact string) itemKind {
	switch name, _, _ := strings.Cut(fact, "-"); name { // A device's numbers follow a dash.
	case "file":
		return isFile
	case "dir":
		return isFolder
	case "cdir", "pdir", "os.unix=blk", "os.unix=chr", "os.unix=fifo", "os.unix=socket":
		return isNothing
	default:
		return isLink
	}
}

func parseSize(text string) (_ int64, ok bool) {
	size, err := strconv.ParseUint(strings.TrimSpace(text), 10, 63)
	return int64(size), err == nil
}

// parseTime drops a fraction of a second, which a server may give in one answer and not in another.
func parseTime(text string) time.Time {
	t, _ := time.Parse("20060102150405", strings.TrimSpace(text))
	return t.Truncate(time.Second)
}

// parsePort reads the answer to EPSV or PASV.
func parsePort(text string) (_ int, ok bool) {
	m := passivePort().FindStringSubmatch(text)
	if m == nil {
		return 0, false
	}
	if m[1] != "" {
		port, err := strconv.ParseUint(m[1], 10, 16)
		return int(port), err == nil && port > 0
	}
	high, errHigh := strconv.ParseUint(m[2], 10, 8)
	low, errLow := strconv.ParseUint(m[3], 10, 8)
	return int(high<<8 | low), errHigh == nil && errLow == nil && high+low > 0
}

// parseFolder reads the answer to PWD.
func parseFolder(text string) string {
	if m := quoted().FindStringSubmatch(text); m != nil {
		return strings.ReplaceAll(m[1], `""`, `"`)
	}
	return ""
}

// offers reads the answer to FEAT.
func offers(features, name string) bool {
	for line := range strings.Lines(features) {
		if words := strings.Fields(line); len(words) > 0 && strings.EqualFold(words[0], name) {
			return true
		}
	}
	return false
}
