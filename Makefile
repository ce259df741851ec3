PYTHON ?= python3
BIN := .venv/bin
# pip, because it follows the user's own choice of mirror. CI puts uv here.
INSTALL = $(BIN)/pip install --quiet

# The gateway that `make bundle` packs for.
ARCH = aarch64
PY = 3.11
EXTRAS =

.PHONY: demo mine test lint bench bundle lock trials

demo: .venv/train
	$(BIN)/python examples/demo.py

mine: .venv/mine
	$(BIN)/python examples/longwall/run.py

test: .venv/dev
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# It prints every figure, and then fails if one missed its target.
bench: .venv/bench
	missed=0; for each in classify graph monitor gateway commands; do \
		$(BIN)/python -m benchmarks.$$each || missed=1; echo; \
	done; exit $$missed

bundle: | $(BIN)/pip
	$(BIN)/python systemd/bundle.py --arch $(ARCH) --python $(PY) --extras '$(EXTRAS)'

# Moves the gateway to the newest versions that pyproject.toml allows.
lock: .venv/dev
	$(BIN)/python systemd/lock.py

# As root, and slow: docs/reference/trials.md says what it needs.
trials: .venv/dev
	$(BIN)/pytest trials --verbose --capture=no $(OPTIONS)

# One stamp file for each set of packages, so that a target installs only what it needs.
.venv/train: PACKAGES = --editable '.[train]'
.venv/mine: PACKAGES = --editable '.[board,mqtt,scada]'
.venv/dev: PACKAGES = --editable '.[board,cluster,mqtt,scada,updates]' --group dev
.venv/bench: PACKAGES = --editable '.[train]' --group bench
.venv/train .venv/mine .venv/dev .venv/bench: pyproject.toml hatch_build.py edge/model/builds.py $(wildcard edge/model/routine/*.py) | .venv/installer
	$(INSTALL) $(PACKAGES)
	touch $@

# An older pip has no --group.
.venv/installer: | $(BIN)/pip
	$(BIN)/pip install --quiet 'pip>=25.1'
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv
