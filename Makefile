PYTHON ?= python3
BIN := .venv/bin
# Node only checks the page. Nothing is built with it, and running Lastword does not need it.
PAGE_TOOLS := $(if $(shell command -v npm),node_modules/.installed)

.PHONY: install run test check simulate bench constraints schemas

install: .venv/.installed

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install --python $(BIN)/python --constraints constraints.txt --editable '.[dev]'
	touch $@

node_modules/.installed: package.json
	npm install --no-package-lock --no-audit --no-fund
	touch $@

run: install
	$(BIN)/lastword up

test: install $(PAGE_TOOLS)
	$(BIN)/pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder

check: install $(PAGE_TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(if $(PAGE_TOOLS),npm run --silent check,@echo "Node is not installed, so the JavaScript was not checked.")

simulate: install
	$(BIN)/python -m tests.simulation

bench: install
	$(BIN)/python -m benchmarks $(RECORDINGS)

# Registers the Avro schemas that have changed.
schemas: install
	$(BIN)/python -m lastword.cli.schemas

# Pins every dependency, for all platforms, after a change to pyproject.toml.
constraints: | $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt
