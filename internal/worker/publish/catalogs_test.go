package publish_test

import (
	"cmp"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"

	"github.com/apache/iceberg-go"
	icetable "github.com/apache/iceberg-go/table"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/test/support/rig"
	"daybook.dev/daybook/test/support/servers"
	"daybook.dev/daybook/test/support/specs"
)

// catalog is what the specs need of either kind. It holds shop.sales alone.
type catalog interface {
	// serve makes it a Datasource's catalog.
	serve(r *rig.Datasource)
	// shown returns the metadata that an engine would get, or nil.
	shown() icetable.Metadata
	setDown(bool)
}

// jdbc is a real one.
type jdbc struct{ database string }

func newJDBC() catalog {
	c := jdbc{specs.Must(postgres.NewDatabase())}
	c.sql(servers.JDBCCatalog)
	return c
}

func (c jdbc) sql(statements string) string { return specs.Must(postgres.SQL(c.database, statements)) }

func (c jdbc) serve(r *rig.Datasource) {
	r.With(`table: {catalog: {connectionRef: {name: catalog}, catalogName: lake}}`).Connect("catalog", postgres.Connection(c.database, "catalog"))
	r.Secrets["catalog"] = map[string][]byte{"username": []byte(postgres.Username), "password": []byte(postgres.Password)}
}

func (c jdbc) shown() icetable.Metadata {
	uri := c.sql(`SELECT metadata_location FROM iceberg_tables WHERE (catalog_name, table_namespace, table_name) = ('lake', 'shop', 'sales')`)
	if uri == "" {
		return nil
	}
	return specs.Must(icetable.ParseMetadataBytes(readURI(uri)))
}

func (c jdbc) setDown(isDown bool) {
	c.sql(fmt.Sprintf("ALTER DATABASE %s CONNECTION LIMIT %d", c.database, map[bool]int{true: 0, false: -1}[isDown]))
}

func readURI(uri string) []byte {
	GinkgoHelper()
	content, err := os.ReadFile(strings.TrimPrefix(uri, "file://"))
	Expect(err).NotTo(HaveOccurred())
	return content
}

// standIn is a REST catalog on iceberg-go's builder, which checks each commit. test/interop has a real one.
type standIn struct {
	*httptest.Server
	sync.Mutex
	held         icetable.Metadata
	hasNamespace bool
	commits      int
	// overrides go into its configuration, beside the prefix.
	overrides map[string]string
	// intercept sees each request first, and reports whether it has answered.
	intercept func(http.ResponseWriter, *http.Request) bool
}

func newStandIn() *standIn {
	c, routes := &standIn{overrides: map[string]string{}}, http.NewServeMux()
	handle := func(pattern string, answer func(*http.Request) (status int, body any)) {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			c.Lock()
			defer c.Unlock()
			status, body := answer(r)
			w.WriteHeader(status)
			Expect(json.NewEncoder(w).Encode(body)).To(Succeed())
		})
	}
	handle("GET /v1/config", func(r *http.Request) (int, any) {
		c.overrides["prefix"] = r.URL.Query().Get("warehouse")
		return http.StatusOK, map[string]any{"overrides": c.overrides}
	})
	handle("GET /v1/lake/namespaces/shop", func(*http.Request) (int, any) {
		return map[bool]int{true: http.StatusOK, false: http.StatusNotFound}[c.hasNamespace], struct{}{}
	})
	handle("POST /v1/lake/namespaces", func(*http.Request) (int, any) {
		c.hasNamespace = true
		return http.StatusOK, struct{}{}
	})
	handle("POST /v1/lake/namespaces/shop/tables", c.create)
	handle("GET /v1/lake/namespaces/shop/tables/sales", c.load)
	handle("POST /v1/lake/namespaces/shop/tables/sales", c.commit)
	c.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer GinkgoRecover()
		if c.intercept == nil || !c.intercept(w, r) {
			routes.ServeHTTP(w, r)
		}
	}))
	DeferCleanup(c.Close)
	return c
}

func (c *standIn) load(*http.Request) (int, any) {
	if c.held == nil {
		return http.StatusNotFound, struct{}{}
	}
	return http.StatusOK, map[string]any{"metadata-location": c.held.Location() + "/metadata/own.json", "metadata": c.held}
}

func (c *standIn) create(r *http.Request) (int, any) {
	var asked struct {
		Schema     *iceberg.Schema
		Location   string
		Properties iceberg.Properties
	}
	Expect(json.NewDecoder(r.Body).Decode(&asked)).To(Succeed())
	if !c.hasNamespace || c.held != nil {
		return http.StatusConflict, struct{}{}
	}
	c.hold(asked.Schema, cmp.Or(asked.Location, "s3://chosen/by/the/catalog"), asked.Properties)
	return c.load(r)
}

func (c *standIn) hold(fields *iceberg.Schema, location string, properties iceberg.Properties) {
	c.held = specs.Must(icetable.NewMetadata(fields, iceberg.UnpartitionedSpec, icetable.UnsortedSortOrder, location, properties))
}

func (c *standIn) commit(r *http.Request) (int, any) {
	var asked struct {
		Requirements icetable.Requirements
		Updates      icetable.Updates
	}
	Expect(json.NewDecoder(r.Body).Decode(&asked)).To(Succeed())
	for _, requirement := range asked.Requirements {
		if err := requirement.Validate(c.held); err != nil {
			return http.StatusConflict, map[string]string{"message": err.Error()}
		}
	}
	next := specs.Must(icetable.MetadataBuilderFromBase(c.held, ""))
	for _, update := range asked.Updates {
		Expect(update.Apply(next)).To(Succeed())
	}
	c.held, c.commits = specs.Must(next.Build()), c.commits+1
	return c.load(r)
}

func (c *standIn) serve(r *rig.Datasource) {
	r.With(`table: {catalog: {connectionRef: {name: catalog}, warehouse: lake}}`).Connect("catalog", v1alpha1.ConnectionSpec{
		HTTP:     &v1alpha1.HTTPConnection{BaseURL: c.URL},
		CABundle: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Certificate().Raw})),
	})
}

func (c *standIn) shown() icetable.Metadata { return c.held }

func (c *standIn) setDown(isDown bool) {
	c.intercept = func(w http.ResponseWriter, _ *http.Request) bool {
		if isDown {
			w.Header().Set("Retry-After", "0.01")
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		return isDown
	}
}
