// Package readers reads Daybook's tables with a program that shares no code with it.
package readers

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"

	"daybook.dev/daybook/test/support/tools"
)

//go:embed pyiceberg_rows.py
var script string

// Request says which table to read, and how.
type Request struct {
	// Location is the table's folder, as a path or a URI. Its version-hint.text names the version.
	Location string `json:"location"`
	// Properties are PyIceberg's, such as those from S3.
	Properties map[string]string `json:"properties"`
	// Moved reads a folder that is not where its last commit saw it, such as a claim outside its pod.
	Moved bool `json:"moved"`
	// Snapshot is an id. Default: the current one.
	Snapshot string `json:"snapshot"`
	// Filter is a row filter in PyIceberg's syntax.
	Filter string `json:"filter"`
	// Zone is where times with a zone are shown. Default: UTC.
	Zone string `json:"zone"`
	// History also reads the manifests of each retained snapshot.
	History bool `json:"history"`
}

// S3 returns the properties for a store at a URL such as http://127.0.0.1:9000.
func S3(endpoint, accessKeyID, secretAccessKey string) map[string]string {
	return map[string]string{
		"s3.endpoint": endpoint, "s3.region": "us-east-1",
		"s3.access-key-id": accessKeyID, "s3.secret-access-key": secretAccessKey,
	}
}

// Column has its type as Iceberg spells it.
type Column struct{ Name, Type string }

// Snapshot has the rows that its manifests add and delete, as an incremental reader finds them.
type Snapshot struct {
	ID, Operation  string
	Added, Deleted int64
}

// Table is what was read.
type Table struct {
	Columns []Column
	// Rows are in no promised order. Values are spelled as `show` spells them, and nil is null.
	Rows [][]*string
	// Files counts the data files that the filter could not rule out.
	Files      int
	Properties map[string]string
	// History has the current snapshot's ancestors, oldest first, and then itself.
	History []Snapshot
}

// PyIceberg reads a table as a StaticTable.
func PyIceberg(ctx context.Context, request Request) (Table, error) {
	python, err := tools.Python()
	if err != nil {
		return Table{}, err
	}
	input, err := json.Marshal(request)
	if err != nil {
		return Table{}, err
	}
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, python, "-I", "-c", script)
	command.Stdin, command.Stderr = bytes.NewReader(input), &stderr
	// The AWS library in PyArrow would otherwise ask the cloud's metadata address about itself.
	command.Env = append(os.Environ(), "AWS_EC2_METADATA_DISABLED=true")
	output, err := command.Output()
	if err != nil {
		return Table{}, fmt.Errorf("PyIceberg could not read %s: %w\n%s", request.Location, err, &stderr)
	}
	var table Table
	err = json.Unmarshal(output, &table)
	return table, err
}
