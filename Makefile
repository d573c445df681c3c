# Every target sets up what it needs: the virtual environment, the locked dependencies and PostgreSQL.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo run install test soak install-check vm-check lint bench emulator-check

demo: install
	@$(BIN)/gmail-ingest demo

run: install .env
	@$(BIN)/gmail-ingest run

install: .venv/run.installed
	@scripts/require postgresql

test: install .venv/dev.installed
	@scripts/require chromium promtool systemd-analyze || echo "The tests that need those will skip."
	@$(BIN)/python -m compileall -q daemon labels  # The tests start the program hundreds of times.
	$(BIN)/pytest --numprocesses 4 --dist worksteal $(TESTS)

soak: install .venv/dev.installed
	SOAK=1 $(BIN)/pytest tests/faults --timeout 3600

install-check:
	scripts/install-check $(PYTHONS)

vm-check:
	scripts/vm-check $(SCENARIOS)

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install .venv/dev.installed .venv/bench.installed
	@$(BIN)/python -m compileall -q daemon labels  # as an installation does
	$(BIN)/python -m benchmarks $(BENCHMARKS)

emulator-check: .venv/dev.installed
	scripts/emulator-check

.env:
	@install -m 600 .env.example .env
	@echo "Made .env from .env.example; docs/google-setup.md shows how to fill it in."

.venv/created:
	@PYTHON=$(PYTHON) scripts/require python
	$(PYTHON) -m venv .venv
	@touch $@

.venv/run.installed: requirements/run.txt pyproject.toml | .venv/created
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --requirement $< --editable .
	@touch $@

.venv/%.installed: requirements/%.txt | .venv/run.installed
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@
