# `make help` lists the targets. Tools are pinned in hack/tools and installed into bin/ on first use.
# The flags are not in .SHELLFLAGS, which macOS's make 3.81 ignores.
SHELL := /usr/bin/env bash -euo pipefail
.DEFAULT_GOAL := help
.NOTPARALLEL:

# One setting for builds, tests and images, so that they share Go's build cache.
export CGO_ENABLED := 0

VERSION := $(shell cat VERSION)
REGISTRY ?= ghcr.io/roiergasias
export IMG ?= $(REGISTRY)/operator:v$(VERSION)
export RUNNER_IMG ?= $(REGISTRY)/runner:v$(VERSION)
export SCORECARD_IMG ?= $(REGISTRY)/scorecard:v$(VERSION)
export BUNDLE_IMG ?= $(REGISTRY)/bundle:v$(VERSION)
export CATALOG_IMG ?= $(REGISTRY)/catalog:v$(VERSION)
PLATFORMS ?= linux/amd64,linux/arm64
# The bundle images of earlier releases, oldest first, for the catalog.
PREVIOUS_BUNDLES ?=
# More flags for `helm push`, such as --plain-http.
HELM_FLAGS ?=

# More flags for `go test`, such as TESTFLAGS='-run Digits -v'.
TESTFLAGS ?=
BENCH ?= .
FUZZTIME ?= 5m

.PHONY: $(sort $(shell sed -n 's/^\([a-z0-9-]*\):.*/\1/p' Makefile))

help:
	@awk -F ':.*## ' '/^##@/ {print "\n" substr($$0, 5)} /^[a-z0-9-]+:.*## / {printf "  %-18s %s\n", $$1, $$2}' Makefile

##@ Try it

demo: cluster build ## Run examples/digits on a local two-node cluster.
	@hack/demo

cluster: ## Start that cluster, unless it is running, and install the operator.
	@hack/cluster up
	@hack/cluster deploy

deploy-local: ## Rebuild the images and roll them out on that cluster.
	@hack/cluster deploy

cluster-down: ## Stop that cluster and delete its state.
	@hack/cluster down

##@ Develop

build: ## Build the CLI as bin/roiergasias.
	go build -o bin/roiergasias ./cmd/roiergasias

generate: ## Generate deep copies, the JSON Schema and the CLI reference.
	@hack/tool controller-gen
	bin/controller-gen object paths=./api/...
	go generate ./...

manifests: ## Generate the CRDs, the operator's role and the Helm chart.
	@hack/tool controller-gen
	bin/controller-gen crd paths=./api/... output:crd:artifacts:config=config/crd/bases
	bin/controller-gen rbac:roleName=manager-role paths=./controllers/...
	hack/chart

test: ## Run the unit, testscript, browser and envtest suites.
	@hack/needs test
	tools=$$(hack/test-deps); assets=$$(hack/envtest); PATH=$$tools:$$PATH KUBEBUILDER_ASSETS=$$assets go test -timeout 20m $(TESTFLAGS) ./...

test-race: ## Run them under the race detector, shuffled.
	$(MAKE) test CGO_ENABLED=1 TESTFLAGS='-race -shuffle on -count 1 $(TESTFLAGS)'

test-model: ## Check 10,000 drawn workflows against the model of files and values, in ten parts.
	for part in $$(seq 10); do \
		go test -count 1 -timeout 30m -v ./test/model -rapid.checks 1000 -rapid.seed $${part}000000 $(TESTFLAGS) || exit; done

fuzz: ## Run each fuzz target for FUZZTIME.
	git grep -oE '^func Fuzz\w+' -- '*_test.go' | while IFS=': ' read -r file _ target; do \
		go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) $(TESTFLAGS) "./$$(dirname "$$file")"; done

test-e2e: cluster build ## Run the end-to-end suite on the local cluster.
	@hack/cluster digits
	tools=$$(hack/test-deps); eval "$$(hack/cluster env)"; PATH=$$tools:$$PATH go test -tags e2e -count 1 -timeout 40m $(TESTFLAGS) ./test/e2e/...

test-production: cluster build ## Run the schedules of examples/production on the local cluster, as new data arrives.
	go test -tags e2e,production -count 1 -timeout 20m -v -run TestNewData $(TESTFLAGS) ./test/e2e

test-distributed: export CLUSTER := testcluster
test-distributed: cluster build ## Train examples/distributed with real PyTorch, here and across the local cluster's nodes.
	hack/torch image
	torch=$$(hack/torch); PATH=$$PATH:$$torch go test -tags e2e,distributed -count 1 -timeout 20m -v -run Torch $(TESTFLAGS) ./test/e2e

test-faults: export CLUSTER := testcluster
test-faults: cluster build ## Break the local cluster while workflows run, and check that nothing is lost.
	eval "$$(hack/testcluster env)" && go test -tags faults -exec "$(CURDIR)/hack/testcluster exec" -count 1 -timeout 60m -v ./test/faults $(TESTFLAGS)

test-olm: export CLUSTER := testcluster
test-olm: ## Install, score, upgrade and remove the operator through OLM on the local cluster.
	hack/cluster up
	hack/cluster digits
	hack/testolm up
	hack/testolm push
	hack/cluster undeploy
	eval "$$(hack/testcluster env)" && go test -tags olm -count 1 -timeout 40m -v $(TESTFLAGS) ./test/olm/...

test-helm: export CLUSTER := testcluster
test-helm: cluster ## Install, upgrade and remove the Helm chart on the local cluster. This deletes its Workflows.
	trap 'hack/cluster deploy' EXIT; hack/cluster undeploy; eval "$$(hack/testcluster env)"; \
		go test -tags helm -count 1 -timeout 30m -v $(TESTFLAGS) ./test/helm/...

test-kueue: export CLUSTER := testcluster
test-kueue: cluster build ## Queue, preempt and deactivate runs with real Kueue on the local cluster, and then remove Kueue.
	hack/testkueue with go test -tags kueue -count 1 -parallel 3 -timeout 20m -v $(TESTFLAGS) ./test/kueue

bench: export CLUSTER := testcluster
bench: cluster build ## Measure the engine beside its baselines, on the local cluster. BENCH=HandOff picks cases.
	@hack/tool rclone
	go build -o bin/manager .
	go build -tags disable_grpc_modules,arrow_json_stdlib,grpcnotrace -ldflags '-s -w' -o bin/runner ./cmd/runner
	go test -tags bench -c -o bin/bench.test ./test/bench
	tools=$$(hack/test-deps); assets=$$(hack/envtest); eval "$$(hack/testcluster env)"; cd test/bench; PATH=$$tools:$$PATH KUBEBUILDER_ASSETS=$$assets \
		../../hack/testcluster exec ../../bin/bench.test -test.run '^$$' -test.bench '$(BENCH)' -test.benchtime 1x $(TESTFLAGS)

lint: lint-go lint-shell lint-python lint-web lint-release ## Run every linter.

# The cache names files by their absolute paths, so one shared between checkouts reports another's, unfiltered.
lint-go: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/.golangci-lint
lint-go:
	@hack/tool golangci-lint
	go vet -tags bench,distributed,e2e,faults,helm,kueue,large,olm,production ./...
	bin/golangci-lint run

lint-shell:
	@hack/tool shellcheck
	git grep -lE --untracked '^#!/(usr/bin/env |bin/)(ba)?sh' -- .ci hack examples | xargs bin/shellcheck

lint-python:
	@hack/tool ruff mypy
	bin/ruff check --no-cache examples
	bin/ruff format --no-cache --check examples
	for dir in $$(find examples -name '*.py' -not -path '*/.*' -exec dirname {} \; | sort -u); do \
		bin/mypy --strict --ignore-missing-imports --cache-dir bin/.mypy "$$dir"; done

lint-web:
	@hack/tool npm
	bin/npm --prefix internal/ui ci --no-audit --no-fund
	bin/npm --prefix internal/ui run lint

lint-release:
	@hack/tool actionlint goreleaser shellcheck
	bin/actionlint -shellcheck bin/shellcheck
	bin/goreleaser check

verify: ## Fail if a generated file is stale.
	hack/verify

##@ Package

images: ## Build the operator, runner and scorecard images for PLATFORMS, and push them to REGISTRY.
	docker buildx build --push --platform $(PLATFORMS) --target operator -t $(IMG) .
	docker buildx build --push --platform $(PLATFORMS) --target runner -t $(RUNNER_IMG) .
	docker buildx build --push --platform $(PLATFORMS) --target scorecard -t $(SCORECARD_IMG) .

build-installer: ## Write dist/install.yaml, for kubectl apply.
	mkdir -p dist
	hack/render config/default >dist/install.yaml

chart: ## Package the Helm chart, with the images in REGISTRY, as dist/roiergasias-VERSION.tgz.
	@hack/tool helm
	rm -rf dist/chart
	hack/chart dist/chart
	cp LICENSE dist/chart
	bin/helm package dist/chart -d dist

chart-push: chart ## Push it to REGISTRY/charts.
	bin/helm push $(HELM_FLAGS) dist/roiergasias-$(VERSION).tgz oci://$(REGISTRY)/charts

bundle: ## Generate the OLM bundle: bundle/ and bundle.Dockerfile.
	hack/bundle

bundle-validate: ## Check the bundle as OperatorHub does.
	@hack/tool operator-sdk
	bin/operator-sdk bundle validate ./bundle --select-optional suite=operatorframework

bundle-push: ## Build the bundle's image and push it to REGISTRY.
	docker buildx build --push --provenance=false -f bundle.Dockerfile -t $(BUNDLE_IMG) .

catalog: ## Render and validate a file-based catalog: catalog/ and catalog.Dockerfile.
	hack/catalog $(PREVIOUS_BUNDLES) ./bundle

catalog-push: catalog ## Build the catalog's image for PLATFORMS and push it to REGISTRY.
	docker buildx build --push --platform $(PLATFORMS) -f catalog.Dockerfile -t $(CATALOG_IMG) .

snapshot: ## Build the CLI's archives and checksums into dist/cli, without publishing.
	@hack/tool goreleaser
	VERSION=$(VERSION) bin/goreleaser release --snapshot --clean
