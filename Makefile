GOLANGCI_LINT_VERSION := v2.12.2
NFPM_VERSION          := v2.48.0

# Tools are built into the user's cache, which keeps them out of go.mod.
TOOLS         := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/kgroups/bin
GOLANGCI_LINT := $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
NFPM          := $(TOOLS)/nfpm-$(NFPM_VERSION)/nfpm

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
DIST      := dist

.PHONY: build dist docs demo sandbox test test-quick lint go-test fuzz soak test-matrix bench
.PHONY: rewind-trial rewind-scale diagnosis-trial judge-score kinds-trial lag-trial lag-chart test-page
.PHONY: linter-path linter-version test-packages mirror-trial test-tunnels kubernetes-trial registry-trial

build:
	CGO_ENABLED=0 go build -o bin/kgroups ./cmd/kgroups

dist: $(NFPM)
	go run ./packaging/dist -nfpm "$(NFPM)" -out "$(DIST)" $(PLATFORMS)

docs:
	go run ./internal/cli/gendocs

demo: build
	@go run ./examples/demo -kgroups bin/kgroups

sandbox: build
	@go build -o bin/demo ./examples/demo
	@bin/demo -kgroups bin/kgroups -sandbox

test: lint go-test

# Under -short, kafkatest skips every test that asks it for a broker, for Java or for another program.
test-quick:
	go test -short -vet=off ./...

# The linter's cache names files by their full path, so one shared between checkouts reports another checkout's files.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache

# Without cgo, lint shares its builds with the binary that the tests run. GOGC trades memory for a faster compiler.
lint: $(GOLANGCI_LINT)
	CGO_ENABLED=0 GOGC=400 go vet ./...
	CGO_ENABLED=0 GOGC=400 $(GOLANGCI_LINT) run ./...

linter-path:
	@echo $(GOLANGCI_LINT)

linter-version:
	@echo $(GOLANGCI_LINT_VERSION:v%=%)

# The simulator shares nothing between goroutines, and would take ten times as long under the race detector.
UNRACED = ./test/simulator
# The longest start first, so that none runs alone at the end.
LONGEST = ./cmd/kgroups ./test/faults
RACED   = $(LONGEST) $(filter-out $(shell go list $(UNRACED) $(LONGEST)),$(shell go list ./...))

go-test:
	CGO_ENABLED=0 go test -vet=off -count=1 $(UNRACED)
	@GOGC=400 go list -race -test -deps -export $(RACED) >/dev/null
	@go test -race -vet=off -count=1 -p 3 -timeout 14m $(RACED)
	@scripts/left-out.sh

test-packages: $(NFPM)
	CI=true go test -count=1 -v ./test/install -run TestPackages -packages

fuzz:
	scripts/fuzz.sh

soak:
	go test -count=1 -timeout 2h ./test/faults -run TestSeededFaults -cases 10000

test-matrix:
	scripts/test-matrix.sh

test-tunnels:
	go test -count=1 -v ./test/tunnel -run TestBrokersWithInnerNames -real

# Needs chromium and chromedriver on the PATH.
test-page:
	CI=true go test -count=1 -v ./test/pastlag -run TestPageInABrowser -browser

# TRIAL takes -runs N, -clients REGEXP and -kgroups PATH.
rewind-trial:
	go test -count=1 -timeout 2h -v ./test/trial -run TestTrial -trial $(TRIAL)

# TRIAL takes -clients REGEXP, -scenarios REGEXP, -record DIR and -kgroups PATH.
diagnosis-trial:
	go test -count=1 -timeout 1h -v ./test/diagnosis -run TestTrial -trial $(TRIAL)

# Seeds below 2,000,000 are for tuning the judge. These are not.
judge-score:
	go test -count=1 -v ./test/simulator -run TestJudge -from 2000000 -groups 10000

# TRIAL takes -pages DIR.
lag-trial:
	go test -count=1 -timeout 20m -v ./test/pastlag -run TestTrial -trial $(TRIAL)

# Prints the chart of the README.
lag-chart:
	go test -count=1 -v ./test/pastlag -run TestChart -trial

mirror-trial:
	go test -count=1 ./internal/logs/mirror -cases 100000
	go test -count=1 -timeout 20m -v ./test/mirror -trial

kinds-trial:
	go test -count=1 -timeout 20m -v ./test/cluster -run TestKinds -kinds

registry-trial:
	go test -count=1 -timeout 20m -v ./test/registry -trial

# Needs etcd, kube-apiserver and kubectl on the PATH.
kubernetes-trial:
	go test -count=1 -timeout 20m -v ./test/kubernetes -run TestTrial -trial

rewind-scale:
	go test -count=1 -timeout 2h -v ./cmd/kgroups -run TestForcedResetHolds -runs 100 -parallel 4

bench:
	bench/run.sh

$(GOLANGCI_LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

$(NFPM):
	GOBIN=$(@D) go install github.com/goreleaser/nfpm/v2/cmd/nfpm@$(NFPM_VERSION)
