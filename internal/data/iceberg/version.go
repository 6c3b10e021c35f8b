package iceberg

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"
	icetable "github.com/apache/iceberg-go/table"
	"github.com/google/uuid"

	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/lazy"
)

// A version is one v<N>.metadata.json. iceberg-go parses, builds and validates it. Daybook adds the checksum.

// lastAdded is the id by which a MetadataBuilder knows the schema, partition spec or sort order just added.
const lastAdded = -1

var listWithoutChecksum = lazy.Regexp(`^` + ownPrefix + uuidPattern + `-list\.avro$`)

// nextVersion returns a builder that holds all of the next version but its snapshots.
// It takes its time from those, and so never reads the wall clock.
func (t *Table) nextVersion(c Change) (*icetable.MetadataBuilder, error) {
	fields, err := icebergSchema(c.Columns, t.storedNames(c.Columns))
	if err != nil {
		return nil, err
	}
	next, err := t.builder()
	if err != nil {
		return nil, err
	}
	properties := propertiesAfter(t.state, c)
	properties[propertyChecksum] = blankChecksum
	if t.cleanUpDue(c) {
		properties[propertyCleanUp] = formatTime(c.Now)
	}
	err = errors.Join(next.AddSchema(fields), next.SetCurrentSchemaID(lastAdded), next.SetLoc(t.location()), next.SetProperties(properties))
	if err != nil || t.state.Exists {
		return next, err
	}
	return next, errors.Join(
		next.SetUUID(uuid.New()),
		next.AddPartitionSpec(iceberg.UnpartitionedSpec, true), next.SetDefaultSpecID(lastAdded),
		next.AddSortOrder(new(icetable.UnsortedSortOrder)), next.SetDefaultSortOrderID(lastAdded),
	)
}

// builder starts from the current version without its readings, which each commit sets anew, or from an empty table.
func (t *Table) builder() (*icetable.MetadataBuilder, error) {
	if !t.state.Exists {
		return icetable.NewMetadataBuilder(icebergVersion)
	}
	next, err := icetable.MetadataBuilderFromBase(t.metadata, t.store.URI(t.versionPath(t.basis)))
	if err != nil {
		return nil, err
	}
	// The log names only versions that stay. Build adds the current one, and the next is not in it.
	next.TrimMetadataLogs(keptVersions - 2)
	keys := slices.Collect(maps.Keys(t.metadata.Properties()))
	return next, next.RemoveProperties(slices.DeleteFunc(keys, func(key string) bool { return !strings.HasPrefix(key, propertyReading) }))
}

// encodeVersion returns the content of a metadata file, with the checksum in place of the blank one.
func encodeVersion(metadata icetable.Metadata) ([]byte, error) {
	content, err := json.Marshal(metadata)
	if err != nil {
		return nil, err
	}
	_, digits, _ := cutChecksum(content)
	copy(digits, checksumOf(content))
	return content, nil
}

func (f folder) readVersion(ctx context.Context, version int) (icetable.Metadata, error) {
	file := f.versionPath(version)
	content, err := f.read(ctx, file)
	if err != nil {
		return nil, err
	}
	metadata, err := icetable.ParseMetadataBytes(content)
	if err == nil && !isIntact(metadata, content) {
		err = errWrongContent
	}
	if err == nil {
		return metadata, nil
	}
	// A later format may have another checksum or Iceberg version. That is not damage, which force could skip.
	var header struct{ Properties iceberg.Properties }
	_ = json.Unmarshal(content, &header) // Without properties it counts as damaged.
	if format := header.Properties.GetInt(propertyFormat, 0); format > FormatVersion {
		return nil, fault.Permanentf("%w; if no newer release wrote it, %s is damaged: restore that file from a backup", newerFormat(format), file)
	}
	return nil, damagef("%s is damaged (%w): %s", file, err, adviceForVersion)
}

// isIntact reports whether a metadata file matches its checksum, or was written without one.
func isIntact(metadata icetable.Metadata, content []byte) bool {
	before, digits, after := cutChecksum(content)
	if string(digits) == checksumOf(before, []byte(blankChecksum), after) {
		return true
	}
	// The property alone cannot say whether there should be a checksum: damage may hit its name, and a release from
	// before checksums copies it from the previous version. The name of the manifest list shows which release wrote it.
	list := ""
	if current := metadata.CurrentSnapshot(); current != nil {
		list = path.Base(current.ManifestList)
	}
	return listWithoutChecksum().MatchString(list) || metadata.Properties()[propertyChecksum] == "" && namedChecksum(list) == ""
}

// cutChecksum splits a metadata file around the digits of its checksum, if it has any.
func cutChecksum(content []byte) (before, digits, after []byte) {
	const key = `"` + propertyChecksum + `":"`
	_, rest, _ := bytes.Cut(content, []byte(key))
	start := len(content) - len(rest)
	end := min(start+len(blankChecksum), len(content))
	return content[:start], content[start:end], content[end:]
}
