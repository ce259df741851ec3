PYTHON ?= python3
BIN := .venv/bin

# The gateway that `make bundle` packs for.
ARCH = aarch64
PY = 3.11
EXTRAS =

.PHONY: demo test lint bench bundle trials

demo: .venv/train
	$(BIN)/python examples/demo.py

test: .venv/dev
	$(BIN)/pytest -n auto

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# It prints every figure, and then fails if one missed its target.
bench: .venv/bench
	$(BIN)/python -m benchmarks.classify; missed=$$?; $(BIN)/python -m benchmarks.gateway && exit $$missed

bundle: | $(BIN)/pip
	$(BIN)/python systemd/bundle.py --arch $(ARCH) --python $(PY) --extras '$(EXTRAS)'

# As root, and slow: docs/reference/trials.md says what it needs.
trials: .venv/dev
	$(BIN)/pytest trials --verbose --capture=no $(OPTIONS)

# One stamp file for each extra, so that a target installs only what it needs.
.venv/train .venv/dev .venv/bench: .venv/%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv
