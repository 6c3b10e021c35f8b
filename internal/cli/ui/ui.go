// Package ui serves the page of `kubectl daybook ui` to one user on this machine. The packages below it decide what
// the page shows, and its scripts only draw that.
package ui

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan/lookup"
)

//go:embed static
var static embed.FS

// Source is a cluster, or manifests: see package source.
type Source interface {
	Objects(ctx context.Context) (Objects, error)
	// Runs lists those of a feed, or with nil those of every feed.
	Runs(ctx context.Context, feed v1alpha1.Feed) ([]v1alpha1.Run, error)
	// DryRun returns the ended Run of a feed that need not be stored, and changes nothing. A zero time is now.
	DryRun(ctx context.Context, draft v1alpha1.Feed, at time.Time) (*v1alpha1.Run, error)
	// Flags point a suggested command at a namespace of this Source.
	Flags(namespace string) string
}

// Options are what the page is about.
type Options struct {
	Source Source
	// Title names the Source.
	Title string
	// Namespace is that of a new draft.
	Namespace string
	Rules     lookup.Rules
	Now       func() time.Time
}

// Page is a listener on loopback, and the token that each request must have.
type Page struct {
	listener net.Listener
	token    string
}

// Listen takes a port, or with 0 a free one.
func Listen(port int) (*Page, error) {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return nil, err
	}
	return &Page{listener, rand.Text()}, nil
}

// URL holds the token in its path. A cookie would go to every other port of this machine too.
func (p *Page) URL() string { return fmt.Sprintf("http://%s/%s/", p.listener.Addr(), p.token) }

// Serve returns once the context has ended and each request has cleaned up after itself.
func (p *Page) Serve(ctx context.Context, options Options) error {
	files, err := fs.Sub(static, "static")
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.Handle("GET /", http.FileServerFS(files))
	(&api{Options: options}).register(routes)
	server := &http.Server{
		Handler:           p.guard(routes),
		ReadHeaderTimeout: 10 * time.Second,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	stopped := make(chan error, 1)
	defer context.AfterFunc(ctx, func() { stopped <- server.Shutdown(context.WithoutCancel(ctx)) })()
	if err := server.Serve(p.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return <-stopped
}
