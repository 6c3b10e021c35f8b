version: "2"

run:
  allow-serial-runners: true
  build-tags: [netgo, osusergo, grpcnotrace, e2e, interop]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - ginkgolinter
    - gocognit
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
  exclusions:
    presets: [std-error-handling]
    rules:
      # A Describe block holds many specs, which the measure adds up.
      - {path: _test\.go, linters: [gocognit]}
  settings:
    gocognit:
      min-complexity: 25
    misspell:
      ignore-rules: [todya, extracto] # The typo that tests make on purpose, and a Spanish word.
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
        - name: error-return
        - name: errorf
        - name: exported
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unused-parameter
    staticcheck:
      dot-import-whitelist: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega]
    depguard:
      rules:
        api:
          files: ["**/api/v1alpha1/**"]
          deny:
            - {pkg: daybook.dev/daybook/internal, desc: the kinds are public}
        standard-library:
          files: ["**/internal/fault/**", "**/internal/data/rawjson/**", "!$test"]
          allow: [$gostd]
        no-kubernetes:
          files:
            - "**/internal/placeholders/**"
            - "**/internal/calendar/**"
            - "**/internal/data/iceberg/**"
            - "**/internal/data/parquetfile/**"
            - "!$test"
          deny:
            - {pkg: k8s.io, desc: this package knows nothing of Kubernetes}
            - {pkg: sigs.k8s.io, desc: this package knows nothing of Kubernetes}
            - {pkg: daybook.dev/daybook/api, desc: this package knows nothing of Kubernetes}
        no-io:
          files:
            - "**/internal/placeholders/**"
            - "**/internal/calendar/**"
            - "**/internal/plan/**"
            - "!**/internal/plan/lookup/**"
            - "!**/internal/plan/ambient/**"
            - "**/internal/data/expr/**"
            - "**/internal/data/infer/**"
            - "**/internal/data/write/format/**"
            - "**/internal/worker/refresh/expect/**"
            - "**/internal/controller/job/**"
            - "**/internal/controller/status/**"
            - "**/internal/book/**"
            - "**/internal/cli/ui/days/**"
            - "**/internal/cli/ui/editor/**"
            - "**/internal/cli/ui/overview/**"
            - "!$test"
          deny:
            - {pkg: os, desc: this package does no I/O}
            - {pkg: io/fs, desc: this package does no I/O}
            - {pkg: net$, desc: this package does no I/O}
            - {pkg: net/http, desc: this package does no I/O}
            - {pkg: database/sql, desc: this package does no I/O}
            - {pkg: daybook.dev/daybook/internal/connector, desc: this package does no I/O}
        no-clients:
          files:
            - "**/internal/plan/**"
            - "!**/internal/plan/lookup/**"
            - "**/internal/worker/**"
            - "**/internal/connector/**"
            - "**/internal/data/**"
            - "**/cmd/worker/**"
            - "!$test"
          deny:
            - {pkg: k8s.io/client-go, desc: this package has no Kubernetes client}
            - {pkg: sigs.k8s.io/controller-runtime, desc: this package has no Kubernetes client}
        manager:
          files:
            - "**/internal/manager/**"
            - "**/internal/controller/**"
            - "**/internal/protocol/**"
            - "**/internal/plan/**"
            - "**/cmd/manager/**"
            - "!$test"
          deny:
            - {pkg: daybook.dev/daybook/internal/worker, desc: the manager touches no data}
            - {pkg: daybook.dev/daybook/internal/connector, desc: the manager touches no data}
            - {pkg: daybook.dev/daybook/internal/data/duckdb, desc: the manager touches no data}
            - {pkg: daybook.dev/daybook/internal/data/iceberg, desc: the manager touches no data}
            - {pkg: daybook.dev/daybook/internal/data/read, desc: the manager touches no data}
            - {pkg: daybook.dev/daybook/internal/data/write$, desc: the manager touches no data}
            - {pkg: github.com/duckdb, desc: the manager builds without cgo}
        data:
          files: ["**/internal/data/**", "!$test"]
          deny:
            - {pkg: daybook.dev/daybook/internal/plan, desc: the worker turns a Plan into options}
            - {pkg: daybook.dev/daybook/internal/worker, desc: the worker joins the data packages}
            - {pkg: daybook.dev/daybook/internal/connector/, desc: the worker brings the bytes}
        only-the-worker-joins-tables:
          files:
            - "**/internal/data/**"
            - "!**/internal/data/iceberg/**"
            - "**/internal/connector/**"
            - "!$test"
          deny:
            - {pkg: daybook.dev/daybook/internal/data/iceberg, desc: the worker joins this package to tables}
        readers-and-sql:
          files: ["**/internal/data/read/**", "**/internal/data/duckdb/**", "!$test"]
          deny:
            - {pkg: daybook.dev/daybook/internal/connector, desc: the worker brings the bytes}
        tables:
          files: ["**/internal/data/iceberg/**", "!$test"]
          deny:
            - {pkg: daybook.dev/daybook/internal/data/duckdb, desc: tables know nothing of DuckDB}
            - {pkg: github.com/duckdb, desc: tables know nothing of DuckDB}
        connectors:
          files:
            - "**/internal/connector/**"
            - "**/internal/worker/**"
            - "!**/internal/connector/registry/**"
            - "!$test"
          # Whatever is not listed here is a store.
          list-mode: lax
          allow:
            - daybook.dev/daybook/internal/connector/api
            - daybook.dev/daybook/internal/connector/database
            - daybook.dev/daybook/internal/connector/discover
            - daybook.dev/daybook/internal/connector/egress
            - daybook.dev/daybook/internal/connector/httpclient
            - daybook.dev/daybook/internal/connector/redact
            - daybook.dev/daybook/internal/connector/registry
            - daybook.dev/daybook/internal/connector/smtp
          deny:
            - {pkg: daybook.dev/daybook/internal/connector/, desc: only the registry knows the stores}
        one-service:
          files: ["**/internal/connector/**", "!**/internal/connector/api/**", "!$test"]
          deny:
            - {pkg: daybook.dev/daybook/internal/connector/api, desc: a connector knows one service}
            - {pkg: daybook.dev/daybook/internal/connector/database, desc: a connector knows one service}
            - {pkg: daybook.dev/daybook/internal/connector/smtp, desc: a connector knows one service}
        sources:
          files: ["**/internal/worker/refresh/**", "**/internal/worker/shard/**", "!$test"]
          deny:
            - {pkg: daybook.dev/daybook/internal/worker/refresh/files, desc: the steps know a source only by its interface}
            - {pkg: daybook.dev/daybook/internal/worker/refresh/calls, desc: the steps know a source only by its interface}
            - {pkg: daybook.dev/daybook/internal/worker/refresh/database, desc: the steps know a source only by its interface}
            - {pkg: daybook.dev/daybook/internal/worker/deliver, desc: a refresh knows nothing of deliveries}
        cli:
          files: ["**/internal/cli/**", "!**/internal/cli/local/**", "!$test"]
          deny:
            - {pkg: daybook.dev/daybook/internal/worker, desc: only package local runs the worker}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [daybook.dev/daybook]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
