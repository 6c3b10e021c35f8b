package mysql

import (
	"os"
	"strings"
	"testing"
)

func FuzzRefusal(f *testing.F) {
	valid, err := os.ReadFile("../testdata/mysql.sql")
	if err != nil {
		f.Fatal(err)
	}
	for query := range strings.Lines(string(valid)) {
		f.Add(query)
		f.Add(query[:len(query)/2])
	}
	f.Fuzz(func(t *testing.T, query string) {
		if err, shifted := Refusal(query), Refusal("/* a comment */ "+query); (err == nil) != (shifted == nil) {
			t.Errorf("%v, but after a comment %v", err, shifted)
		}
	})
}
