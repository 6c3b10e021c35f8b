package rig

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/test/support/servers"
)

// Querying is a Datasource over a database of its own, through the Connection erp.
type Querying struct {
	*Datasource
	Server *servers.Database
	Name   string
}

// NewQuerying returns one over a new database of the server. It has no query yet.
func NewQuerying(server *servers.Database) *Querying {
	r := NewDatasource("")
	name, err := server.NewDatabase()
	r.Expect(err).NotTo(HaveOccurred())
	r.Connect("erp", server.Connection(name, "erp"))
	r.Secrets["erp"] = map[string][]byte{"username": []byte(server.Username), "password": []byte(server.Password)}
	r.Object.Spec.Files, r.Object.Spec.Database = nil, &v1alpha1.DatabaseSource{ConnectionRef: v1alpha1.Reference{Name: "erp"}}
	return &Querying{r, server, name}
}

// Asking sets the query.
func (q *Querying) Asking(query string) *Datasource {
	q.Object.Spec.Database.Query = query
	return q.Datasource
}

// Gives expects a refresh with a query to succeed, and returns the table's Lines.
func (q *Querying) Gives(query string, added ...string) []string {
	GinkgoHelper()
	q.Asking(query).Refresh()
	return q.Lines(added...)
}

// Either picks what suits the server.
func (q *Querying) Either(postgres, mysql string) string {
	if q.Server.Driver == v1alpha1.PostgreSQL {
		return postgres
	}
	return mysql
}

// SQL runs statements in the database's own client. The login may read what they create.
func (q *Querying) SQL(statements string) string {
	GinkgoHelper()
	text, err := q.Server.SQL(q.Name, q.Either("SET ROLE loader;", "SET sql_mode = '';")+statements)
	q.Expect(err).NotTo(HaveOccurred())
	return text
}
