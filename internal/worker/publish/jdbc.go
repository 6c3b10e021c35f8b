package publish

import (
	"context"
	"errors"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector/database"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/worker/runenv"
)

// The JDBC catalog is a row for each table, with the URI of its metadata file. iceberg-go's client can only point
// that at a file which it wrote itself, so these statements point it at Daybook's. They leave out iceberg_type, which
// older catalogs lack, and whose null means a table.
const (
	whereEntry  = ` WHERE catalog_name = $1 AND table_namespace = $2 AND table_name = $3`
	selectEntry = `SELECT metadata_location FROM iceberg_tables` + whereEntry
	insertEntry = `INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name, metadata_location) VALUES ($1, $2, $3, $4)
		ON CONFLICT DO NOTHING RETURNING 1`
	updateEntry = `UPDATE iceberg_tables SET metadata_location = $4, previous_metadata_location = metadata_location` +
		whereEntry + ` AND metadata_location = $5 RETURNING 1`
	findCatalog = `SELECT 1 WHERE to_regclass('iceberg_tables') IS NOT NULL`
)

type jdbcCatalog struct {
	session *database.Session
	entry   *v1alpha1.CatalogSpec
}

func openJDBC(ctx context.Context, env runenv.Env, on v1alpha1.ConnectionSpec, entry *v1alpha1.CatalogSpec) (catalog, error) {
	session, err := env.OpenDatabase(ctx, on)
	if err != nil {
		return nil, err
	}
	found, err := session.Query(ctx, findCatalog)
	if err == nil && len(found) == 0 {
		err = errors.New("the login's search_path has no table iceberg_tables: create the JDBC catalog's tables, or name the database that has them")
	}
	if err != nil {
		session.Close()
		return nil, err
	}
	return jdbcCatalog{session, entry}, nil
}

func (c jdbcCatalog) close() { c.session.Close() }

func (c jdbcCatalog) query(ctx context.Context, statement string, uris ...string) ([][]string, error) {
	return c.session.Query(ctx, statement, append([]string{c.entry.CatalogName, c.entry.Namespace, c.entry.Table}, uris...)...)
}

func (c jdbcCatalog) follow(ctx context.Context, table *iceberg.Table) (strayed bool, _ error) {
	rows, err := c.query(ctx, selectEntry)
	if err != nil {
		return false, err
	}
	newest, err := table.Newest(ctx)
	if err != nil {
		return false, err
	}
	if len(rows) == 0 {
		return false, raceUnless(c.query(ctx, insertEntry, newest.URI))
	}
	switch held := rows[0][0]; {
	case held == newest.URI:
		return false, nil
	case !isInFolder(held, newest.Folder):
		return false, errForeign
	default:
		table.Spare(held)
		return !newest.Retains(held), raceUnless(c.query(ctx, updateEntry, newest.URI, held))
	}
}

func raceUnless(changed [][]string, err error) error {
	if err == nil && len(changed) == 0 {
		return errRace
	}
	return err
}

// isInFolder reports whether a metadata file is one of a table's.
func isInFolder(file, folder string) bool {
	name, isBelow := strings.CutPrefix(plainURI(file), plainURI(folder)+"/metadata/")
	return isBelow && !strings.Contains(name, "/")
}

// plainURI evens out the spellings that Hadoop's engines give to one place.
func plainURI(uri string) string {
	scheme, place, _ := strings.Cut(uri, ":")
	if scheme == "s3a" || scheme == "s3n" {
		scheme = "s3"
	}
	return scheme + ":" + strings.Trim(place, "/")
}
