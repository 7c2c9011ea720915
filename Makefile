ifeq ($(OS),Windows_NT)
PYTHON ?= python
SCRIPTS := Scripts
else
PYTHON ?= python3
SCRIPTS := bin
endif
BIN := .venv/$(SCRIPTS)

.PHONY: run test install lint test-laws test-browser test-browsers test-lowest test-install test-faults test-random benchmark

run: install
	$(BIN)/pursuit chase run --agents 1-8,planner --out results/default

test: .venv/test-tools
	$(BIN)/pytest -q -n auto --dist loadfile

# The laws that every belief obeys, by name.
test-laws: .venv/test-tools
	$(BIN)/pytest --verbose --no-header tests/test_laws.py

install: .venv/installed

# Needs Chromium and its driver. On Debian: chromium chromium-driver.
test-browser: .venv/test-tools
	$(BIN)/pytest -q -m browser

# The same tests in Firefox and WebKit. On Debian: firefox-esr webkit2gtk-driver xvfb.
test-browsers: .venv/test-tools
	$(BIN)/pip install --quiet --editable ".[firefox]"
	BROWSERS="firefox webkit" xvfb-run --auto-servernum --server-args="-screen 0 1440x1080x24" $(BIN)/pytest -q -m browser

# Installs outside the checkout, from a wheel and from a git URL, and resolves the dependencies for each system.
test-install: .venv/test-tools
	$(BIN)/pytest -q -m install

# Interrupts each many-game command at random moments, and resumes it.
test-faults: .venv/test-tools
	FAULT_TRIALS=200 $(BIN)/pytest -q tests/experiments/runner/test_interruptions.py

# The property tests, on many examples that are new each time.
test-random: .venv/test-tools
	HYPOTHESIS_PROFILE=exploring $(BIN)/pytest -q -n auto --dist loadfile -m hypothesis

# The suite at the lowest versions that pyproject.toml allows.
test-lowest: .venv/test-tools
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/lowest
	$(BIN)/uv pip install --quiet --python .venv/lowest --resolution lowest-direct --editable ".[test]"
	.venv/lowest/$(SCRIPTS)/pytest -q -n auto --dist loadfile

benchmark: install
	$(BIN)/python -m benchmarks
	$(BIN)/python -m benchmarks.shapes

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
