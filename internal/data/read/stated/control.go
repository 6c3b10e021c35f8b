package stated

import (
	"bytes"
	"crypto"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash"
	"path"
	"regexp"
	"slices"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/bom"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/lazy"
)

// ControlBlock is the path of a control file's settings in the spec.
const ControlBlock = "spec.files.control"

// Control is what a control file states.
type Control struct {
	Statement
	// Hash must be given the data file's bytes. It is nil if no checksum is stated.
	Hash      hash.Hash
	algorithm crypto.Hash
	checksum  []byte
}

// algorithms are told apart by the length of their sums.
var algorithms = map[int]crypto.Hash{md5.Size: crypto.MD5, sha1.Size: crypto.SHA1, sha256.Size: crypto.SHA256, sha512.Size: crypto.SHA512}

// ReadControl reads the content of the control file name, which is beside the data file.
func ReadControl(spec *v1alpha1.ControlFile, file, name string, content []byte) (*Control, error) {
	c := &Control{Statement: Statement{File: file, Place: "its control file " + path.Base(name)}}
	lines := strings.FieldsFunc(string(bom.Decode(content)), func(r rune) bool { return r == '\r' || r == '\n' || r == '\x1a' })
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" })
	if spec.IsChecksumList() {
		if !c.setChecksum(listedChecksum(lines, path.Base(file))) {
			return nil, fault.Permanentf("%s: %s has no checksum for it as sha256sum or md5sum writes one: have it corrected, "+
				"or say what its fields hold with rowCountField, sums or checksumField in %s", file, c.Place, ControlBlock)
		}
		return c, nil
	}
	if c.Fields = fieldsOf(spec, lines, path.Base(file)); c.Fields == nil && spec.StartsWith != "" {
		return nil, fault.Permanentf("%s: %s has no line that starts with %q: have it corrected, or change %s.startsWith", file, c.Place, spec.StartsWith, ControlBlock)
	}
	if spec.ChecksumField > 0 && !c.setChecksum(c.field(spec.ChecksumField)) {
		return nil, c.lacks("an MD5, SHA-1, SHA-256 or SHA-512 in hex", spec.ChecksumField, ControlBlock+".checksumField")
	}
	return c, nil
}

// fieldsOf returns those of the line that speaks of a file. In a list of values, each line is a field.
func fieldsOf(spec *v1alpha1.ControlFile, lines []string, file string) (fields []string) {
	isRecord := func(line string) bool { return !label().MatchString(line) && len(Split(line, "", nil)) > 1 }
	if spec.StartsWith == "" && spec.Delimiter == "" && spec.Fields == nil && len(lines) > 1 && !slices.ContainsFunc(lines, isRecord) {
		return lines
	}
	for _, line := range lines {
		if spec.StartsWith != "" && !StartsWithWord(line, spec.StartsWith) {
			continue
		}
		fields = Split(line, strings.Replace(spec.Delimiter, `\t`, "\t", 1), spec.Fields)
		if slices.ContainsFunc(fields, func(field string) bool { return baseOf(field) == file }) {
			break
		}
	}
	return fields
}

// The lines of sha256sum, and of its option --tag, BSD and openssl.
var (
	plainChecksum  = lazy.Regexp(`^\\?(?P<sum>[[:xdigit:]]{32,128})(?:\s+\*?(?P<name>.*))?$`)
	taggedChecksum = lazy.Regexp(`^\\?[\w-]+ ?\((?P<name>.*)\) ?= ?(?P<sum>[[:xdigit:]]{32,128})$`)
)

// listedChecksum returns the checksum that a list has for a file. A single one counts under any name, since the file
// may have been renamed.
func listedChecksum(lines []string, file string) string {
	var sums []string
	for _, line := range lines {
		for _, form := range []*regexp.Regexp{plainChecksum(), taggedChecksum()} {
			match := form.FindStringSubmatch(strings.TrimSpace(line))
			if match == nil {
				continue
			}
			if sums = append(sums, match[form.SubexpIndex("sum")]); baseOf(match[form.SubexpIndex("name")]) == file {
				return sums[len(sums)-1]
			}
		}
	}
	if len(sums) != 1 {
		return ""
	}
	return sums[0]
}

// baseOf returns the last level of a path on any system.
func baseOf(name string) string { return strings.TrimSpace(name[strings.LastIndexAny(name, `/\`)+1:]) }

func (c *Control) setChecksum(text string) bool {
	sum, err := hex.DecodeString(text)
	algorithm, isKnown := algorithms[len(sum)]
	if err != nil || !isKnown {
		return false
	}
	c.Hash, c.algorithm, c.checksum = algorithm.New(), algorithm, sum
	return true
}

// Check compares the control file with a data file that has been read to its end.
func (c *Control) Check(rows *Tally) error {
	if err := rows.Check(c.Statement); err != nil || c.Hash == nil {
		return err
	}
	if sum := c.Hash.Sum(nil); !bytes.Equal(sum, c.checksum) {
		return fault.Permanentf("%s: %s states the %s %x, but the file has %x: have both sent again", c.File, c.Place, c.algorithm, c.checksum, sum)
	}
	return nil
}
