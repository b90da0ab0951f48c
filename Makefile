PYTHON ?= python3
VENV := .venv
BIN := $(CURDIR)/$(VENV)/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check
export PATH := $(BIN):$(PATH)

.DEFAULT_GOAL := help
.PHONY: help setup bench test test-all test-tools lint perf generated docs dashboards pins dist lab lab-stop lab-reset lab-test lab-tools proxmox-test

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 12

setup: $(VENV)/.runtime ## Build .venv with all that the playbooks need

bench: $(VENV)/.bench ## Measure this machine; ARGS go to ansible-playbook
	ansible-playbook playbooks/benchmark.yml $(ARGS)

lab: $(VENV)/.runtime ## Start a guest to try changes on; GUESTS picks from those in docs/lab.md
	tools/install-packages lab/packages.txt $(if $(filter arm64,$(GUESTS)),lab/matrix-packages.txt)
	python -m lab up $(GUESTS)
	@echo "Try: $(VENV)/bin/ansible-playbook -i inventories/lab playbooks/compare.yml"

lab-stop: ## Stop the lab's guests, and keep their disks
	$(PYTHON) -m lab down $(GUESTS)

lab-reset: ## Stop the lab's guests, and drop every change made to them
	$(PYTHON) -m lab reset $(GUESTS)

lab-test: test-tools lab-tools ## Run the matrix of booted guests; GUESTS picks some
	pytest -m slow $(if $(GUESTS),$(foreach guest,$(GUESTS),tests/lab/matrix/test_$(guest)*.py),tests/lab/matrix) $(ARGS)

proxmox-test: test-tools lab-tools ## Boot guests by Proxmox's own tool; PROXMOX_SOURCE is its checkout
	pytest tests/proxmox $(ARGS)

test: lint ## Run the linters and the tests; installs Debian packages, so it needs root or sudo
	pytest -n 2 --dist worksteal $(ARGS)

test-all: lint lab-tools ## The same, with the slow suites
	pytest -m '' $(ARGS)

lint: test-tools ## Run the linters, mypy and the check of the layers
	ruff check
	ruff format --check
	mypy
	lint-imports --no-cache
	ansible-lint
	$(MAKE) -C bench-src/c lint
	$(MAKE) -C bench-src/java lint
	git grep -lE '^#!.*(/| )(ba)?sh$$' | xargs shellcheck

perf: test-tools ## Measure the speed and accuracy targets; ARGS picks suites by name
	PYTHONPATH=.collections python -m tests.perf $(ARGS)

generated: $(VENV)/.dev ## Rebuild the JSON Schema, and the lists of variables, findings and boot loaders
	python -m tools.generated

docs: generated

dashboards: $(VENV)/.dev ## Rebuild the Grafana dashboards and alert rules
	python -m dashboards.build

pins: $(VENV)/.dev ## Rebuild the pinned requirements from pyproject.toml
	uv pip compile -q --no-header --no-annotate --universal --python-version 3.11 pyproject.toml -o requirements.txt
	uv pip compile -q --no-header --no-annotate --universal --python-version 3.11 pyproject.toml -o requirements-dev.txt \
		--extra dev -c requirements.txt

dist: $(VENV)/.bench ## Build the collection's tarball in build/
	ansible-galaxy collection build --force --output-path build

test-tools: $(VENV)/.dev
	tools/install-packages tests/packages.txt lab/packages.txt $(if $(shell command -v npm),,tests/grafana_frames/packages.txt)

lab-tools:
	tools/install-packages lab/packages.txt lab/matrix-packages.txt

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "The controller needs Python 3.11 or newer. Name one: make PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

# Only what a benchmark needs, so that the first run starts soon.
$(VENV)/.bench: requirements.txt | $(VENV)/pyvenv.cfg
	$(PIP) -c requirements.txt ansible-core influxdb-client pygal ziglang
	@touch $@

$(VENV)/.runtime: requirements.txt | $(VENV)/pyvenv.cfg
	$(PIP) -r requirements.txt
	@touch $@

$(VENV)/.dev: requirements-dev.txt | $(VENV)/pyvenv.cfg
	$(PIP) -r requirements-dev.txt
	@touch $@
