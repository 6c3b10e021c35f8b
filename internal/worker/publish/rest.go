package publish

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	icecatalog "github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/catalog/rest"
	icetable "github.com/apache/iceberg-go/table"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector/httpclient"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/worker/runenv"
)

const (
	// propertyFolder, on a REST catalog's table, names the folder that it follows.
	propertyFolder = "daybook.folder"
	// ownFolder, below the table's, is for the metadata files that the catalog writes. Some catalogs name them
	// v<N>.metadata.json, and in the table's own folder would overwrite its versions.
	ownFolder = "/catalog"
	// requestAttempts is low because a later Run catches the catalog up.
	requestAttempts = 2
)

var errRegistered = errors.New("the entry there has the table's own folder as its location, where the catalog could overwrite " +
	"the table's versions: unregister it without deleting files, and Daybook makes a new one")

// restCatalog keeps metadata of its own, which is given the same schemas and snapshots as the table's.
type restCatalog struct {
	client *httpclient.Client
	remote *rest.Catalog
	name   icetable.Identifier
}

func openREST(ctx context.Context, env runenv.Env, on v1alpha1.ConnectionSpec, entry *v1alpha1.CatalogSpec) (catalog, error) {
	client, err := env.OpenHTTP(on, 0)
	if err != nil {
		return nil, err
	}
	c := &restCatalog{client: client, name: append(strings.Split(entry.Namespace, "."), entry.Table)}
	c.remote, err = rest.NewCatalog(ctx, entry.ConnectionRef.Name, on.HTTP.BaseURL,
		rest.WithCustomTransport(client.Lend(requestAttempts)), rest.WithAuthManager(noLogin{}), rest.WithWarehouseLocation(entry.Warehouse))
	if err != nil {
		client.Close()
		return nil, c.explain(err)
	}
	return c, nil
}

// noLogin keeps the library from logging in where a catalog's configuration says. The Connection does that.
type noLogin struct{}

func (noLogin) AuthHeader() (name, value string, _ error) { return "Authorization", "", nil }

func (c *restCatalog) close() {
	_ = c.remote.Close() // It has nothing to flush.
	c.client.Close()
}

func (c *restCatalog) follow(ctx context.Context, table *iceberg.Table) (strayed bool, err error) {
	defer func() { err = c.explain(err) }()
	loaded, err := c.remote.LoadTable(ctx, c.name)
	if httpclient.StatusOf(err) == http.StatusNotFound {
		loaded, err = c.create(ctx, table)
	}
	if err != nil {
		return false, err
	}
	newest, err := table.Newest(ctx)
	if err != nil {
		return false, err
	}
	held := loaded.Metadata()
	switch {
	case plainURI(held.Location()) == plainURI(newest.Folder):
		return false, errRegistered
	case held.Properties()[propertyFolder] != newest.Folder:
		return false, errForeign
	}
	current := held.CurrentSnapshot()
	strayed = current != nil && newest.SnapshotByID(current.SnapshotID) == nil
	// Not every catalog takes two snapshots in one commit.
	for _, snapshot := range owed(held, newest) {
		updates, err := updatesTo(held, newest, snapshot)
		if err == nil && len(updates) > 0 {
			held, _, err = c.remote.CommitTable(ctx, c.name, unchanged(held), updates)
		}
		if err != nil {
			return strayed, err
		}
	}
	if !shows(held, newest) {
		return strayed, errors.New("the catalog took the commit, but has another snapshot or other field ids: use a catalog that keeps them")
	}
	return strayed, nil
}

// create makes an entry with no snapshot. Not every catalog can register a metadata file, or stage a table.
func (c *restCatalog) create(ctx context.Context, table *iceberg.Table) (*icetable.Table, error) {
	newest, err := table.Newest(ctx)
	if err != nil {
		return nil, err
	}
	namespace := icecatalog.NamespaceFromIdent(c.name)
	if _, err = c.remote.LoadNamespaceProperties(ctx, namespace); httpclient.StatusOf(err) == http.StatusNotFound {
		err = c.remote.CreateNamespace(ctx, namespace, map[string]string{})
	}
	if err != nil {
		return nil, err
	}
	properties := icecatalog.WithProperties(map[string]string{
		propertyFolder: newest.Folder, "format-version": "2", "gc.enabled": "false",
		// By default a catalog keeps its metadata file of every commit, and each lists all snapshots.
		icetable.MetadataDeleteAfterCommitEnabledKey: "true", icetable.MetadataPreviousVersionsMaxKey: "10",
	})
	created, err := c.remote.CreateTable(ctx, c.name, newest.CurrentSchema(), properties, icecatalog.WithLocation(newest.Folder+ownFolder))
	if status := httpclient.StatusOf(err); status == http.StatusBadRequest || status == http.StatusForbidden {
		// Some catalogs write only where they choose.
		return c.remote.CreateTable(ctx, c.name, newest.CurrentSchema(), properties)
	}
	return created, err
}

// explain drops the URL that net/http puts before the client's own words, and any credential that the library quotes.
func (c *restCatalog) explain(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if httpclient.StatusOf(err) == http.StatusConflict {
		err = fmt.Errorf("%w: %w", errRace, err)
	}
	return c.client.ScrubError(err)
}
