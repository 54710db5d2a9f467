# Go passes over testdata in ./..., so the packages there are named.
SUPPORT := $(shell find testdata -name '*.go' -not -path '*/node_modules/*' -exec dirname {} + | sort -u | sed 's|^|./|')
SUITES := $(dir $(wildcard testdata/e2e/*/package.json))

.PHONY: build test lint lint-go lint-js bench stress e2e

build:
	CGO_ENABLED=0 go build -trimpath -o bin/git-mail ./cmd/git-mail

test:
	go test -race -timeout 30m ./...

lint: lint-go lint-js

lint-go:
	@unformatted=$$(gofmt -l $$(git ls-files '*.go')); test -z "$$unformatted" || { echo "not gofmt'd: $$unformatted"; exit 1; }
	go vet ./... $(SUPPORT)
	golangci-lint run ./... $(SUPPORT)

lint-js: $(SUITES:%=%node_modules)
	for suite in $(SUITES); do npm --prefix $$suite run lint || exit 1; done

bench: build
	go run ./cmd/mailbench -binary bin/git-mail $(BENCH)

stress:
	go test -count=1 -timeout 60m ./testdata/stress $(STRESS)

e2e: build $(SUITES:%=%node_modules)
	for suite in $(SUITES); do npm --prefix $$suite test || exit 1; done

%/node_modules: %/package-lock.json
	npm --prefix $* ci --ignore-scripts
	touch $@
