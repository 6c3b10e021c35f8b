# The image to build and deploy. Daybook is published nowhere, so name one that your cluster can pull.
IMG ?=
CONTAINER_TOOL ?= docker
# That of the cluster's nodes, which need not be this machine's.
PLATFORM ?= linux/amd64
# Stamped into the programs, the chart and the krew manifest.
VERSION ?= v0.0.0-dev
# Where make dist writes, and where you will serve the CLI's archives from.
DIST ?= dist
DOWNLOAD_URL ?= https://downloads.example/daybook/$(VERSION)
# How long make fuzz gives each target.
FUZZTIME ?= 10s
# Narrows make e2e and make interop to the specs that match.
FOCUS ?=

TOOLS := .tools/servers/bin
KUBECTL ?= $(TOOLS)/kubectl

# The static worker needs the first two tags. The third lets the linker drop unused methods, a tenth of the worker.
# With them on every command, one build cache serves all.
TAGS := netgo,osusergo,grpcnotrace
export GOFLAGS := $(filter-out -tags=%,$(shell go env GOFLAGS 2>/dev/null)) -tags=$(TAGS)
LINK := -s -w -X daybook.dev/daybook/internal/version.Version=$(VERSION)
# make vet runs every analyser. go test would run a few of them again, on every dependency.
GO_TEST := go test -vet=off
# go test passes no SIGTERM on, so the script asks for one when its parent dies.
ISOLATE := -exec "setpriv --pdeathsig TERM '$(CURDIR)/hack/isolate.sh'"
SPEC_FLAGS := -ginkgo.v -ginkgo.no-color $(if $(FOCUS),-ginkgo.focus='$(FOCUS)')

SHELL := bash
.SHELLFLAGS := -eo pipefail -c
.DEFAULT_GOAL := help
.PHONY: help tools demo dev generate lint vet check-generated quick test fuzz soak bench bench-data bench-manager browser e2e \
	interop interop-specs interop-image \
	build bin/manager bin/worker bin/kubectl-daybook bin/static/worker bin/static/kubectl-daybook bin/demo bin/pause \
	docker-build docker-push dist dist-manifests dist-chart dist-cli dist-folder install deploy undeploy

help: ## List the targets.
	@awk -F ':.*## ' '/^##@/ {print "\n" substr($$0, 5)} /^[a-z0-9-]+:.*## / {printf "  %-16s %s\n", $$1, $$2}' Makefile

##@ Try it

demo: tools build bin/demo ## Run the nightly example on a local control plane. No root, no Docker.
	@exec bin/demo

dev: tools build bin/demo ## Keep the demo's cluster running until Ctrl-C.
	@exec bin/demo -dev .dev

##@ Develop

tools: ## Install the pinned servers and readers into .tools.
	@hack/install-tools.sh

generate: ## Write the deep copies, CRDs, RBAC, webhook manifests and API reference from the Go types.
	hack/generate.sh

# The linter's cache knows a package by its content, but keeps findings by path. Shared, it would report another checkout's.
lint: tools ## Run golangci-lint, which also holds the import rules.
	GOLANGCI_LINT_CACHE='$(CURDIR)/.cache/lint' $(TOOLS)/golangci-lint run ./...

vet: ## Run go vet.
	go vet -tags=$(TAGS),e2e,interop ./...

check-generated: ## Fail if a generated file or go.mod is out of date.
	hack/check-generated.sh

# A package is quick if its specs start no server. Of the worker's others, only those with the label are.
quick: ## Run the specs that start no server.
	$(GO_TEST) $$(go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' ./api/... ./internal/... ./test/manual | \
		grep -Ev 'test/support/(servers|apiserver|controlplane|readers|gnupg|rig)|envtest' | cut -d' ' -f1)
	$(GO_TEST) ./internal/worker/refresh ./internal/worker/deliver -ginkgo.label-filter='quick && !server'

# Some suites run built programs, which the test cache cannot see: hence -count=1.
test: tools ## Run every suite but the end-to-end, browser and interop ones.
	$(GO_TEST) -count=1 -timeout=20m ./...

fuzz: ## Run each fuzz target for FUZZTIME, or those that match FUZZ.
	hack/fuzz.sh '$(FUZZTIME)' '$(FUZZ)'

soak: tools ## Run the specs of faults at full size, from SEED or a new one.
	@seed='$(SEED)'; export SOAK_SEED=$${seed:-$$RANDOM}; echo "The seed is $$SOAK_SEED: repeat this with make soak SEED=$$SOAK_SEED"; \
	$(GO_TEST) -count=1 -p=1 -timeout=1h -v $$(grep -rl --include='*_test.go' 'Label("soak")' internal test | xargs dirname | sort -u | sed 's|^|./|') \
		-ginkgo.label-filter=soak -ginkgo.v -ginkgo.no-color

bench: bench-data bench-manager ## Time Daybook beside its peers, and print the ratios.

bench-data: bin/worker ## Only the refreshes. BENCH_FLAGS=-h lists the flags.
	@hack/install-tools.sh hack/conda/bench/peers.txt
	go run ./test/bench $(BENCH_FLAGS)

bench-manager: tools bin/manager bin/kubectl-daybook ## Only the manager, beside CronJobs. SCALE_FLAGS=-h lists the flags.
	go run ./test/scale $(SCALE_FLAGS)

browser: tools build ## Test the page in headless Chromium, which must be on the PATH.
	$(GO_TEST) -tags=$(TAGS),e2e -count=1 -timeout=10m -v ./test/browser -ginkgo.v -ginkgo.no-color

e2e: tools $(if $(E2E_KUBECONFIG),,bin/pause $(if $(E2E_ARCHIVE),,bin/manager bin/static/worker)) ## Run the image on a real kubelet (as root), or on the cluster of E2E_KUBECONFIG.
	IMG='$(IMG)' go test -tags=$(TAGS),e2e -count=1 -timeout=20m $(if $(E2E_KUBECONFIG),,$(ISOLATE)) -v ./test/e2e $(SPEC_FLAGS)

interop: interop-specs interop-image ## Run the slow tests against outside programs (as root, on Debian).

interop-specs: tools ## Only the specs of test/interop.
	hack/install-interop-packages.sh
	hack/install-azurite.sh
	hack/install-tools.sh hack/conda/interop/catalogs.txt
	PATH=$$PATH:/usr/sbin $(GO_TEST) -tags=$(TAGS),interop -count=1 -timeout=40m -v ./test/interop $(SPEC_FLAGS)

interop-image: ## Only build the Dockerfile, and run the end-to-end suite on its image.
	hack/install-interop-packages.sh
	hack/install-node-packages.sh
	hack/build-image.sh localhost/daybook:interop bin/image.tar
	$(MAKE) e2e IMG=localhost/daybook:interop E2E_ARCHIVE=bin/image.tar

##@ Build

build: bin/manager bin/worker bin/kubectl-daybook ## Build the three programs into bin.

bin/manager:
	CGO_ENABLED=0 go build -ldflags='$(LINK)' -o $@ ./cmd/manager

bin/worker bin/kubectl-daybook:
	go build -ldflags='$(LINK)' -o $@ ./cmd/$(@F)

# Only what is shipped needs the static C libraries. The linker's warnings about them, dropped here, concern parts of
# DuckDB that Daybook does not use: extensions, HTTP and database files.
bin/static/worker bin/static/kubectl-daybook:
	go build -ldflags='$(LINK) -extldflags=-static' -o $@ ./cmd/$(@F) 2>&1 | \
		sed -e '/^# /d' -e '/in function .*:$$/d' -e '/in statically linked applications/d'

bin/demo:
	go build -o $@ ./test/demo/cmd

bin/pause:
	CGO_ENABLED=0 go build -o $@ ./test/support/node/pause

needs-image = $(if $(IMG),,$(error Name the image, as in: make $@ IMG=registry.example/daybook:v1))

docker-build: ## Build the image IMG, for PLATFORM.
	$(needs-image)
	$(CONTAINER_TOOL) build --platform '$(PLATFORM)' --build-arg VERSION='$(VERSION)' $(BUILD_ARGS) --tag '$(IMG)' .

docker-push: ## Push the image IMG.
	$(needs-image)
	$(CONTAINER_TOOL) push '$(IMG)'

##@ Ship

dist: dist-manifests dist-chart dist-cli ## Write install.yaml, the chart and the CLI's archive into DIST, for IMG and VERSION.

dist-manifests: tools dist-folder ## Only install.yaml.
	$(needs-image)
	hack/manifests.sh '$(IMG)' >'$(DIST)/install.yaml'

dist-chart: tools dist-folder ## Only the Helm chart.
	$(needs-image)
	hack/chart.sh '$(IMG)' '$(VERSION)' '$(DIST)'

# A static program runs on any Linux. macOS has no static C library.
SHIPPED_CLI := bin/$(if $(filter linux,$(shell go env GOOS 2>/dev/null)),static/)kubectl-daybook

dist-cli: dist-folder $(SHIPPED_CLI) ## Only this platform's archive, and a krew manifest of all the archives in DIST.
	tar -czf '$(DIST)'/kubectl-daybook_$(VERSION)_$$(go env GOOS)_$$(go env GOARCH).tar.gz -C $(dir $(SHIPPED_CLI)) kubectl-daybook
	hack/krew.sh '$(VERSION)' '$(DIST)' '$(DOWNLOAD_URL)' >'$(DIST)/daybook.yaml'

dist-folder:
	@[[ '$(VERSION)' =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$$ ]] || \
		{ echo "VERSION is '$(VERSION)', but Helm and krew need one such as v1.2.3 or v1.2.3-rc.1" >&2; exit 1; }
	@mkdir -p '$(DIST)'

##@ Deploy to the cluster of your kubeconfig

install: tools ## Install only the CRDs.
	$(TOOLS)/kustomize build config/crd | $(KUBECTL) apply --server-side -f -

deploy: tools ## Install the CRDs and the operator, with the image IMG.
	$(needs-image)
	hack/manifests.sh '$(IMG)' | $(KUBECTL) apply --server-side -f -

undeploy: tools ## Remove the operator and the CRDs, and so every Daybook object. Tables stay.
	$(TOOLS)/kustomize build config/default | $(KUBECTL) delete --ignore-not-found -f -
