PYTHON ?= python3
BIN := .venv/bin
# The tested release. Naming it also lets pip take a CPU build where one is at hand.
TORCH := torch==2.13.0

.PHONY: serve test lint format bench interruptions models

serve: .venv/.serve  ## Serve the shipped models on port 8000. Options go in ARGS.
	$(BIN)/turntag serve $(ARGS)

test: .venv/.dev .venv-examples/.ready
	tests/install-programs.sh
	PATH="$$PATH:$(CURDIR)/.venv/programs/bin" $(BIN)/pytest $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

format: .venv/.dev
	$(BIN)/ruff check --fix
	$(BIN)/ruff format

bench: .venv/.dev
	$(BIN)/python -m benchmarks $(ARGS)

interruptions: .venv-examples/.ready  ## Score the Pipecat example on SwDA.
	.venv-examples/bin/python -m benchmarks.interruptions $(ARGS)

models: .venv/.dev  ## Fetch the corpora and retrain the shipped bundles.
	for name in chat swda mrda; do \
		$(BIN)/turntag fetch $$name && $(BIN)/turntag train $$name --out models/$$name || exit; \
	done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.serve: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet $(TORCH) --editable '.[train,ray,dev]'
	touch $@ .venv/.serve

.venv-examples/.ready: tests/examples/requirements.txt
	$(PYTHON) -m venv --clear .venv-examples
	.venv-examples/bin/pip install --quiet --no-compile --no-deps --requirement $< --editable .
	touch $@
