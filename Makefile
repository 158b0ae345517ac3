PYTHON ?= python3
BIN := .venv/bin

.PHONY: install run test check bench constraints schemas

install: .venv/.installed

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install --python $(BIN)/python --constraints constraints.txt --editable '.[dev]'
	touch $@

run: install
	$(BIN)/lastword up

test: install
	$(BIN)/pytest

check: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/python -m benchmarks.stack $(RECORDINGS)

# Registers the Avro schemas that have changed.
schemas: install
	$(BIN)/python -m lastword.cli.schemas

# Pins every dependency, for all platforms, after a change to pyproject.toml.
constraints: | $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt
