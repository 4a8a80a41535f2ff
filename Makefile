# Needs only Python 3.11 to 3.14, pip and make. uv goes into .tools, and everything else into .venv.
PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin
SYNC ?= --compile-bytecode

.PHONY: install demo ui test whole-runs next-year lint stress bench

install: .venv/.installed

demo: install
	$(BIN)/ambang demo data

ui: install
	$(BIN)/ambang ui data

test: install
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

# On two cores, the third worker fills the minutes in which a test waits for Dagster's daemon.
whole-runs: install
	$(BIN)/pytest -q -m whole_run -n 3 --dist worksteal

# Both again, with the clock a year ahead.
next-year:
	TESTS_DAYS_AHEAD=365 $(MAKE) test whole-runs

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

stress: install
	$(BIN)/pytest -m stress -n auto --maxprocesses 4

bench: install
	$(BIN)/python -m ambang_pipelines_tests.benchmarks $(ARGS)

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv

.venv/.installed: pyproject.toml uv.lock | $(UV)
	$(UV) sync --quiet --frozen --all-extras $(SYNC) --python .tools/bin/python
	$(BIN)/python -m compileall -q ambang_pipelines
	touch $@
