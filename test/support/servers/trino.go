package servers

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"daybook.dev/daybook/test/support/tools"
)

const trinoConfig = `coordinator=true
node-scheduler.include-coordinator=true
node.environment=test
node.bind-ip=127.0.0.1
node.internal-address=127.0.0.1
http-server.http.port=%[1]d
http-server.log.enabled=false
discovery.uri=http://127.0.0.1:%[1]d
plugin.dir=plugin
`

// Trino is a running Trino server with only its Iceberg plugin.
type Trino struct {
	*process
	url    string
	client *http.Client
}

// StartTrino starts a server with catalogs, given as the text of each one's properties by its name.
func StartTrino(catalogs map[string]string) (*Trino, error) {
	p, err := newProcess("trino")
	if err != nil {
		return nil, err
	}
	t := &Trino{process: p, client: &http.Client{Transport: &http.Transport{}, Timeout: time.Minute}}
	if err := t.launch(catalogs); err != nil {
		t.Stop()
		return nil, fmt.Errorf("starting Trino: %w", err)
	}
	return t, nil
}

func (t *Trino) launch(catalogs map[string]string) error {
	java, err := tools.Catalog("java")
	if err != nil {
		return err
	}
	_, port, err := listenAddress("", 0)
	if err != nil {
		return err
	}
	t.url = fmt.Sprint("http://127.0.0.1:", port)
	home := filepath.Join(java, "..", "..", "opt", "trino-server")
	files := map[string][]byte{"etc/config.properties": fmt.Appendf(nil, trinoConfig, port)}
	for name, properties := range catalogs {
		files["etc/catalog/"+name+".properties"] = []byte("connector.name=iceberg\n" + properties)
	}
	if err := errors.Join(
		os.MkdirAll(filepath.Join(t.work, "etc", "catalog"), 0o700), writeFiles(t.work, files),
		os.Mkdir(filepath.Join(t.work, "plugin"), 0o700), os.Symlink(filepath.Join(home, "plugin", "iceberg"), filepath.Join(t.work, "plugin", "iceberg")),
	); err != nil {
		return err
	}
	cmd := exec.Command(java, "-Xmx2G", "-XX:+UseG1GC", "-XX:TieredStopAtLevel=1", "-Djdk.attach.allowAttachSelf=true", "-Duser.timezone=UTC",
		"-Dfile.encoding=UTF-8", "-Djava.io.tmpdir="+t.work, "-Dconfig=etc/config.properties", "-cp", home+"/lib/*", "io.trino.server.TrinoServer")
	cmd.Dir, cmd.Env = t.work, []string{"HOME=" + t.work, "PATH=/usr/bin:/bin", "AWS_EC2_METADATA_DISABLED=true"}
	return t.start(cmd, func() bool { return strings.Contains(t.Log(), "SERVER STARTED") })
}

// TrinoResult is a query's answer. Numbers keep their text, and null is nil.
type TrinoResult struct {
	Columns []struct{ Name, Type string }
	Data    [][]any
}

// Query runs one statement to its end.
func (t *Trino) Query(statement string) (all TrinoResult, _ error) {
	for method, url, body := http.MethodPost, t.url+"/v1/statement", statement; url != ""; method, body = http.MethodGet, "" {
		request, err := http.NewRequest(method, url, strings.NewReader(body))
		if err != nil {
			return all, err
		}
		request.Header.Set("X-Trino-User", "analyst")
		response, err := t.client.Do(request)
		if err != nil {
			return all, err
		}
		var page struct {
			TrinoResult
			NextURI string
			Error   *struct{ Message string }
		}
		decoder := json.NewDecoder(response.Body)
		decoder.UseNumber()
		if err := errors.Join(decoder.Decode(&page), response.Body.Close()); err != nil {
			return all, err
		}
		if page.Error != nil {
			return all, fmt.Errorf("%s: %s", statement, page.Error.Message)
		}
		if all.Data, url = append(all.Data, page.Data...), page.NextURI; page.Columns != nil {
			all.Columns = page.Columns
		}
	}
	return all, nil
}
