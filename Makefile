PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test install lint

run: install
	$(BIN)/pursuit chase run --out results/default

test: .venv/test-tools
	$(BIN)/pytest -q -n auto --dist loadfile

install: .venv/installed

lint: .venv/test-tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/test-tools: .venv/installed
	$(BIN)/pip install --quiet --editable ".[test]"
	touch $@
