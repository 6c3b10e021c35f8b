package iceberg

import (
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"os"
	"path"

	"daybook.dev/daybook/internal/lazy"
)

// A file's CRC-32C follows the UUID in its name. So every reference to the file carries the checksum, even after a
// move or a rewrite of manifests, and Iceberg's formats need no field for it. A metadata file has a fixed name, so it
// holds its checksum in a property. Files from releases before checksums have none, and are not checked.
const (
	uuidPattern     = `[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`
	checksumPattern = `[0-9a-f]{8}`
	// blankChecksum is the value of a metadata file's checksum property while the checksum is computed.
	blankChecksum = "00000000"
)

var (
	checksumInName  = lazy.Regexp(uuidPattern + `-(` + checksumPattern + `)\b`)
	castagnoli      = crc32.MakeTable(crc32.Castagnoli)
	errWrongContent = errors.New("it does not match its checksum")
)

type checksum struct{ hash.Hash32 }

func newChecksum() checksum { return checksum{crc32.New(castagnoli)} }

func (c checksum) String() string { return fmt.Sprintf("%08x", c.Sum32()) }

func checksumOf(parts ...[]byte) string {
	sum := newChecksum()
	for _, part := range parts {
		_, _ = sum.Write(part) // Writing to a hash never fails.
	}
	return sum.String()
}

func checksumOfFile(localFile string) (string, error) {
	file, err := os.Open(localFile)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := newChecksum()
	_, err = io.Copy(sum, file)
	return sum.String(), err
}

// namedChecksum returns the checksum in a file's name, or "".
func namedChecksum(filePath string) string {
	if match := checksumInName().FindStringSubmatch(path.Base(filePath)); match != nil {
		return match[1]
	}
	return ""
}

// verify compares the checksum of a file's content with the one in its name.
func verify(filePath, found string) error {
	if named := namedChecksum(filePath); named != "" && named != found {
		return errWrongContent
	}
	return nil
}
