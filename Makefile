PYTHON ?= python3
VENV := .venv
BIN := $(CURDIR)/$(VENV)/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check
PIN := uv pip compile -q --no-header --no-annotate --universal --python-version 3.11 meta/ee-requirements.txt --group controller
VERSION = $(shell sed -n 's/^version: //p' galaxy.yml)
export PATH := $(BIN):$(PATH)

PARALLEL := -n 2 --dist worksteal
# Each takes over ten seconds, so `make quick` leaves them to `make test`.
LONG_UNIT_TESTS := boot/test_setups.py boot/test_writes.py regressions/test_history.py results/test_shapes.py rollout/test_model.py
SLOW_TARGETS := test-model test-versions test-fleets test-launches test-guests test-switching test-grub test-power-cuts test-loaders test-hypervisors
POWER_CUT_TESTS := $(wildcard tests/lab/matrix/test_*_power_cut.py)
GRUB_TESTS := $(filter-out $(POWER_CUT_TESTS),$(wildcard tests/lab/matrix/test_grub_*.py))
HYPERVISOR_TESTS := $(addprefix tests/lab/matrix/,test_kvm.py test_xen.py test_domu.py)

.DEFAULT_GOAL := help
.PHONY: help setup bench perf generated dashboards pins dist lab lab-qualify lab-stop lab-reset lab-test lab-tools proxmox-test
.PHONY: quick test test-all $(SLOW_TARGETS) test-tools test-packages lint lint-ansible lint-python lint-programs

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 18

setup: $(VENV)/.runtime ## Build .venv with all that the playbooks need

bench: $(VENV)/.bench ## Measure this machine; ARGS go to ansible-playbook
	ansible-playbook playbooks/benchmark.yml $(ARGS)

lab: $(VENV)/.runtime ## Start a guest to try changes on; GUESTS picks from those in docs/lab.md
	tools/install-packages lab/packages.txt $(if $(filter arm64,$(GUESTS)),lab/matrix-packages.txt)
	python -m lab up $(GUESTS)
	@echo "Try: $(VENV)/bin/ansible-playbook -i inventories/lab playbooks/compare.yml"

lab-qualify: $(VENV)/.runtime ## Bake CLOCKSOURCE (auto) into the lab's image, and qualify it on two kinds of guest
	tools/install-packages lab/packages.txt lab/baking-packages.txt
	python -m lab bake grub $(or $(CLOCKSOURCE),auto) build/lab-image
	ansible-playbook playbooks/launch.yml -e @lab/launch.yml -e timer_launch_image=build/lab-image/manifest.json $(ARGS)

lab-stop: ## Stop the lab's guests, and keep their disks
	$(PYTHON) -m lab down $(GUESTS)

lab-reset: ## Stop the lab's guests, and drop every change made to them
	$(PYTHON) -m lab reset $(GUESTS)

lab-test: test-tools lab-tools ## Run the matrix of booted guests; GUESTS picks some
	pytest -m slow $(if $(GUESTS),$(foreach guest,$(GUESTS),tests/lab/matrix/test_$(guest)*.py),tests/lab/matrix) $(ARGS)

proxmox-test: test-tools lab-tools ## Boot guests by Proxmox's own tool; PROXMOX_SOURCE is its checkout
	pytest tests/proxmox $(ARGS)

quick: test-tools lint-python ## Run Python's linters and most unit tests, for the edit loop
	pytest $(PARALLEL) $(or $(ARGS),tests/unit $(addprefix --ignore=tests/unit/,$(LONG_UNIT_TESTS)))

test: lint ## Run the linters and the tests; installs Debian packages, so it needs root or sudo
	pytest $(PARALLEL) $(ARGS)

test-all: ## Run `test`, and then each of the slow targets below
	$(MAKE) --jobs=1 --keep-going test $(SLOW_TARGETS)

# Each takes under 45 minutes, and each slow test is in exactly one.
test-model: test-tools ## Slow: thousands of the rollout's stories, and a fault at each of its steps
	pytest -m slow $(PARALLEL) tests/unit $(ARGS)

test-versions: test-tools ## Slow: rollouts on the oldest and newest Ansible and Python, and an install from git
	pytest -m slow tests/integration/install $(ARGS)

test-fleets: test-tools ## Slow: large fleets, a bucket, InfluxDB's set-up, other JVMs and userlands
	pytest -m slow $(filter-out %/install/ %/launch/ %/__pycache__/,$(wildcard tests/integration/*/)) $(ARGS)

test-launches: test-tools ## Slow: a fault, a kill and Ctrl-C at each step of a launch, against moto
	pytest -m slow tests/integration/launch $(ARGS)

test-guests: test-tools lab-tools ## Slow: the lab itself, and audit, profile, Packer and launch on guests
	pytest -m slow $(filter-out %/matrix/ %/switching/ %/__pycache__/,$(wildcard tests/lab/*/ tests/lab/test_*.py)) $(ARGS)

test-switching: test-tools lab-tools ## Slow: trial boots, cut-off edits and going back, on guests
	pytest -m slow tests/lab/switching $(ARGS)

test-grub: test-tools lab-tools ## Slow: demotions, services and the watch, on the GRUB guest
	pytest -m slow $(GRUB_TESTS) $(ARGS)

test-power-cuts: test-tools lab-tools ## Slow: a power cut after each write to the boot files, on each file system
	pytest -m slow $(POWER_CUT_TESTS) $(ARGS)

test-loaders: test-tools lab-tools ## Slow: guests with other boot loaders, releases and processors
	pytest -m slow $(filter-out $(GRUB_TESTS) $(POWER_CUT_TESTS) $(HYPERVISOR_TESTS),$(wildcard tests/lab/matrix/test_*.py)) $(ARGS)

test-hypervisors: test-tools lab-tools ## Slow: guests of KVM and Xen
	pytest -m slow $(HYPERVISOR_TESTS) $(ARGS)

lint: test-tools ## Run the linters, mypy and the check of the layers
	$(MAKE) --jobs=2 --output-sync --no-print-directory lint-ansible lint-python lint-programs

lint-ansible: $(VENV)/.dev
	ansible-lint

lint-python: $(VENV)/.dev
	ruff check
	ruff format --check
	mypy
	lint-imports --no-cache

lint-programs:
	$(MAKE) -C bench-src/c lint
	$(MAKE) -C bench-src/java lint
	git grep -lE '^#!.*(/| )(ba)?sh$$' -- ':!*.md' | xargs shellcheck

perf: test-tools ## Measure the speed and accuracy targets; ARGS picks suites by name
	PYTHONPATH=.collections python -m tests.perf $(ARGS)

generated: $(VENV)/.dev ## Rebuild the JSON Schema, and the lists of variables, findings and boot loaders
	python -m tools.generated

dashboards: $(VENV)/.dev ## Rebuild the Grafana dashboards and alert rules
	python -m dashboards.build

pins: $(VENV)/.dev ## Rebuild the pinned requirements from meta/ee-requirements.txt and pyproject.toml
	$(PIN) -o requirements.txt
	$(PIN) -o requirements-dev.txt --group dev -c requirements.txt

dist: $(VENV)/.bench ## Build the collection's tarball, and the watch as one file, in build/
	ansible-galaxy collection build --force --output-path build
	ln -f build/fleetclock-timers-$(VERSION).tar.gz build/fleetclock-timers.tar.gz
	python -m tools.dist_watch build

test-tools:
	@$(MAKE) --jobs=2 --silent $(VENV)/.dev test-packages

test-packages:
	tools/install-packages tests/packages.txt lab/packages.txt $(if $(shell command -v npm),,tests/grafana_frames/packages.txt)

lab-tools:
	tools/install-packages lab/packages.txt lab/matrix-packages.txt

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "The controller needs Python 3.11 or newer. Name one: make PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

# Only what a benchmark needs, so that the first run starts soon.
$(VENV)/.bench: requirements.txt | $(VENV)/pyvenv.cfg
	$(PIP) -c requirements.txt ansible-core influxdb-client msgspec pygal ziglang
	@touch $@

$(VENV)/.runtime: requirements.txt | $(VENV)/pyvenv.cfg
	$(PIP) -r requirements.txt
	@touch $@

$(VENV)/.dev: requirements-dev.txt | $(VENV)/pyvenv.cfg
	$(PIP) -r requirements-dev.txt
	@touch $@
