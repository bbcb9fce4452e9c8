PYTHON ?= python3
BIN := .venv/bin
COMPILE := uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header --no-annotate

.PHONY: demo quick test e2e lint static bench fuzz requirements

demo: .venv/runtime
	$(BIN)/python -m kernos_gitops demo

# The tests of the pure packages, less the prover's and the longest random ones, which `test` runs.
quick: static
	$(BIN)/pytest -q -n auto $(addprefix tests/,core corpus config languages impact review report test_layout.py) \
	  $(addprefix --ignore tests/,languages/rules/proof languages/constraints/test_proof.py report/test_hostile.py) \
	  $(addprefix --ignore tests/languages/rules/,test_fast_path.py test_single_case.py) \
	  --ignore tests/impact/test_id_properties.py

test: .venv/dev
	$(BIN)/pytest -q -n auto --ignore tests/e2e

e2e: .venv/dev
	scripts/install-tools gitea git-lfs act chromium github-schemas
	$(BIN)/pytest -q tests/e2e

lint: static
	scripts/lint-workflows

static: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/dev
	scripts/install-tools opa
	$(BIN)/python -m bench

fuzz: | $(BIN)/python
	$(PYTHON) -m venv .venv/fuzz
	.venv/fuzz/bin/pip install --quiet --require-hashes -r requirements/runtime.txt
	.venv/fuzz/bin/pip install --quiet atheris==3.0.0
	for reader in rules prover yaml json settings guarantees within directory commands \
	    openai anthropic csv map columns; do \
	  .venv/fuzz/bin/python -m fuzz.readers $$reader -max_total_time=90 || exit 1; done

# Needs uv. Run it after a change to the dependencies in pyproject.toml.
requirements:
	$(COMPILE) pyproject.toml -o requirements/runtime.txt
	$(COMPILE) pyproject.toml --extra serve --group dev -c requirements/runtime.txt -o requirements/dev.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/runtime: requirements/runtime.txt | $(BIN)/python
	$(BIN)/pip install --quiet --require-hashes -r requirements/runtime.txt
	touch $@

.venv/dev: requirements/dev.txt pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --require-hashes -r requirements/dev.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@
