# Each target installs what it lacks, and uses sudo where it needs root.

SUDO := $(if $(filter 0,$(shell id -u)),,sudo --preserve-env=KUBECONFIG,SLIPWAY_STATE,XDG_STATE_HOME env "PATH=$(PATH)")
# Debian's own Python, which is the one that sees Debian's packages.
PYTHON := /usr/bin/python3 -B
PYTEST := $(SUDO) $(PYTHON) -m pytest -p no:cacheprovider

.PHONY: build build-unit up package test test-unit test-e2e test-slow test-mutants test-vm test-hosts test-airgap \
	test-compat test-package test-clouds test-survive test-service test-catalog test-import test-asan test-tsan fuzz chaos bench lint format clean

build:
	@scripts/install-deps.sh build
	@test -f build/build.ninja || cmake --preset release
	cmake --build build --parallel $(shell nproc)

build-unit: build
	@scripts/install-deps.sh test
	cmake --build build --parallel $(shell nproc) --target unit

# ARGS go to `slipway up`: make up ARGS="--controllers 3 --workers 2"
up: build
	@scripts/install-deps.sh run
	$(SUDO) build/slipway up $(ARGS)

package: build
	packaging/package.sh build

test: test-unit test-e2e

test-unit: build-unit
	ctest --preset release

# ARGS go to pytest: make test-e2e ARGS="-k discovery"
test-e2e: build
	@scripts/install-deps.sh run test magnum hosts
	$(PYTEST) tests/e2e tests/hosts/test_essentials.py --ignore=tests/e2e/slow --ignore=tests/e2e/survive -m "not slow" $(ARGS)

test-slow: build
	@scripts/install-deps.sh run test
	$(PYTEST) tests/e2e/slow tests/e2e/scale tests/e2e/test_variants.py $(ARGS)

test-survive: build
	@scripts/install-deps.sh run test survive
	$(PYTEST) tests/e2e/survive $(ARGS)

test-service: build
	@scripts/install-deps.sh run test magnum browser
	$(SUDO) env SCREENSHOTS="$(SCREENSHOTS)" $(PYTHON) -m pytest -p no:cacheprovider tests/e2e/service tests/service $(ARGS)

# The release that users have. Each new release takes its place here.
RELEASED := 642c4a0

test-compat: build
	@scripts/install-deps.sh run test compat
	binary=$$(scripts/build-released.sh $(RELEASED)) && \
	$(SUDO) env SLIPWAY_RELEASED="$$binary" $(PYTHON) -m pytest -p no:cacheprovider tests/compat $(ARGS)

test-import: build
	@scripts/install-deps.sh run test
	$(PYTEST) tests/e2e/importing $(ARGS)

# make test-catalog CHARTS=DIR
test-catalog: build
	@scripts/install-deps.sh run test catalog
	$(SUDO) env CHARTS="$(CHARTS)" $(PYTHON) -m pytest -p no:cacheprovider tests/catalog $(ARGS)

# make chaos ARGS="--seed 7 --faults 200"
chaos: build
	@scripts/install-deps.sh run test
	$(PYTEST) tests/e2e/ha/test_turmoil.py --capture=no --seed=random --faults=50 $(ARGS)

# The unit tests, the simulation and the one-node suite. A report in any process, an agent's too, fails it.
test-asan test-tsan: test-%: build
	@scripts/install-deps.sh run test sanitizers
	@test -f build/$*/build.ninja || cmake --preset $*
	cmake --build build/$* --parallel $(shell nproc) --target slipway unit
	ctest --test-dir build/$* --parallel $(shell nproc) --output-on-failure --exclude-regex fuzz
	$(SUDO) env SLIPWAY=$(CURDIR)/build/$*/slipway $(PYTHON) -m pytest -p no:cacheprovider tests/e2e/single $(ARGS)

# make fuzz ARGS="spec --seconds 600 --seed 0"
fuzz: build
	@scripts/install-deps.sh sanitizers
	@test -f build/asan/build.ninja || cmake --preset asan
	cmake --build build/asan --parallel $(shell nproc) --target fuzz
	$(PYTHON) tests/fuzz/run.py build/asan $(ARGS)

test-mutants: test-unit
	$(PYTHON) tests/sim/mutants.py

test-vm: build
	@scripts/install-deps.sh run test vm
	$(PYTEST) tests/vm $(ARGS)

test-hosts: build
	@scripts/install-deps.sh run test hosts airgap
	$(PYTEST) tests/hosts $(ARGS)

test-airgap: build
	@scripts/install-deps.sh run test airgap
	$(PYTEST) tests/airgap $(ARGS)

test-clouds: build
	@scripts/install-deps.sh run test hosts clouds magnum
	$(PYTEST) tests/clouds $(ARGS)

test-package: package
	@scripts/install-deps.sh run test hosts package-test
	$(PYTEST) tests/package $(ARGS)

bench: build
	@scripts/install-deps.sh run test hosts
	cmake --build build --target plan_timing
	$(SUDO) $(PYTHON) -m bench $(ARGS)

lint: build
	@scripts/install-deps.sh lint
	scripts/lint.sh

format:
	@scripts/install-deps.sh lint
	scripts/lint.sh --fix

clean:
	rm -rf build
