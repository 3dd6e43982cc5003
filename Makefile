PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-bounds test-warm test-lower-bounds lint

demo: .venv/.product
	$(BIN)/homonym demo

test: .venv/.development
	$(BIN)/pytest

# The same suite, with every index in every kernel checked.
test-bounds: .venv/.development
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest

test-warm: .venv/.development
	$(BIN)/python -m tools.check_warm

test-lower-bounds:
	PYTHON=$(PYTHON) tools/check_lower_bounds.sh

lint: .venv/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml requirements-dev.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint requirements-dev.txt --editable .
	touch $@

.venv/.development: pyproject.toml requirements-dev.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --requirement requirements-dev.txt --editable .
	touch $@
