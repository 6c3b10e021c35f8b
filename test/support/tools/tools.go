// Package tools finds the programs that `make tools` installs into the checkout.
package tools

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// Root returns the top of the checkout.
func Root() string {
	_, thisFile, _, _ := runtime.Caller(0)
	return filepath.Join(thisFile, "..", "..", "..", "..")
}

// Path returns where a server or its client is, such as minio or kubectl.
func Path(program string) (string, error) { return installed("servers", program) }

// Python returns the interpreter that has the outside readers, PyIceberg and PyArrow.
func Python() (string, error) { return installed("readers", "python") }

// GnuPG returns one of its programs, such as gpg or gpgconf.
func GnuPG(program string) (string, error) { return installed("readers", program) }

// Destination returns a mail or database server, or its client, such as mailpit, postgres or mysql.
func Destination(program string) (string, error) { return installed("destinations", program) }

// Shipping returns a program that checks what is shipped, such as helm or promtool.
func Shipping(program string) (string, error) { return installed("shipping", program) }

// Peer returns a program that `make bench` installs to compare with, such as rclone or duckdb.
func Peer(program string) (string, error) { return installed("peers", program) }

// Catalog returns a program that `make interop` installs to try catalogs with: weed, or Trino's java.
func Catalog(program string) (string, error) { return installed("catalogs", program) }

func installed(environment, program string) (string, error) {
	path := filepath.Join(Root(), ".tools", environment, "bin", program)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%s is not installed: run `make tools`: %w", program, err)
	}
	return path, nil
}
