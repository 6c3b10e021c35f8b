package runenv

import (
	"context"
	"net/mail"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/connector/database"
	"daybook.dev/daybook/internal/connector/httpclient"
	"daybook.dev/daybook/internal/connector/registry"
	"daybook.dev/daybook/internal/connector/smtp"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan/connections"
)

// OpenSource connects to a Connection's files. Its errors, and the source's, begin with the Connection's name.
func (e Env) OpenSource(ctx context.Context, name string, spec v1alpha1.ConnectionSpec) (connector.Source, error) {
	source, err := e.openFiles(ctx, name, spec, connections.ReadFiles)
	if err != nil {
		return nil, err
	}
	return source, nil
}

// OpenStore is OpenSource for a Connection that files are delivered to.
func (e Env) OpenStore(ctx context.Context, name string, spec v1alpha1.ConnectionSpec) (connector.Store, error) {
	opened, err := e.openFiles(ctx, name, spec, connections.WriteFiles)
	if err != nil {
		return nil, err
	}
	return labelledStore{opened, opened.source.(connector.Store)}, nil
}

// OpenTableStore is OpenStore for a Connection that holds tables. The default claim's name is "".
func (e Env) OpenTableStore(ctx context.Context, name string, spec v1alpha1.ConnectionSpec) (connector.TableStore, error) {
	opened, err := e.openFiles(ctx, name, spec, connections.HoldTables)
	if err != nil {
		return nil, err
	}
	store := opened.source.(connector.TableStore)
	return labelledTableStore{labelledStore{opened, store}, store}, nil
}

// openFiles returns a source that implements the interface for which need stands.
func (e Env) openFiles(ctx context.Context, name string, spec v1alpha1.ConnectionSpec, need connections.Capability) (labelledSource, error) {
	opened := labelledSource{label: ConnectionLabel(name, spec)}
	access, err := e.access(spec, need)
	if err == nil {
		opened.source, err = registry.Open(ctx, spec, access)
	}
	return opened, opened.label.On(err)
}

// OpenHTTP returns a client for a Connection's API. It sends nothing.
func (e Env) OpenHTTP(spec v1alpha1.ConnectionSpec, minInterval time.Duration) (*httpclient.Client, error) {
	access, err := e.access(spec, connections.CallAPI)
	if err != nil {
		return nil, err
	}
	return httpclient.Connect(spec, access, minInterval)
}

// OpenDatabase connects to a Connection's database.
func (e Env) OpenDatabase(ctx context.Context, spec v1alpha1.ConnectionSpec) (*database.Session, error) {
	access, err := e.access(spec, connections.LoadDatabase)
	if err != nil {
		return nil, err
	}
	return database.Connect(ctx, spec, access)
}

// ReadDatabase begins a read-only transaction in a Connection's database, with zone as the session's.
func (e Env) ReadDatabase(ctx context.Context, spec v1alpha1.ConnectionSpec, zone *time.Location) (*database.Snapshot, error) {
	access, err := e.access(spec, connections.QueryDatabase)
	if err != nil {
		return nil, err
	}
	session, err := database.Connect(ctx, spec, access)
	if err != nil {
		return nil, err
	}
	return session.Snapshot(ctx, zone)
}

// MailServer returns a Connection's mail server and its login. It sends nothing.
func (e Env) MailServer(spec v1alpha1.ConnectionSpec, sender *mail.Address) (smtp.Config, error) {
	access, err := e.access(spec, connections.SendMail)
	if err != nil {
		return smtp.Config{}, err
	}
	return smtp.ConfigOf(spec, access, sender), nil
}

// access checks that a Connection can do what is needed, and reads its Secret.
func (e Env) access(spec v1alpha1.ConnectionSpec, need connections.Capability) (connector.Access, error) {
	if err := connections.KindOf(&spec).Require(need); err != nil {
		return connector.Access{}, fault.Permanentf("%w", err)
	}
	secret, err := e.Login(spec)
	return connector.Access{Secret: secret, ClaimDir: e.ClaimDir, Scratch: e.Scratch, Deadline: e.Deadline}, err
}
