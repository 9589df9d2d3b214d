PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/streamface enhance examples/hello-small.mp4 -o examples/before-after.mp4 --compare --overwrite

test: .venv/installed-dev
	$(BIN)/python -m pytest

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(INSTALL) -e .
	touch $@

.venv/installed-%: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(INSTALL) -e '.[$*]'
	touch $@
