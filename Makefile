# Each target installs what it needs into .venv. PYTHON must be 3.11, 3.12 or 3.13.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: demo test lint

# The demo has a model of its own, so that it never replaces yours.
demo: $(VENV)/.demo
	$(BIN)/matinee train sample --out $(VENV)/demo.matinee
	$(BIN)/matinee recommend --model $(VENV)/demo.matinee --user 1

test: $(VENV)/.test
	$(BIN)/pytest $(PYTEST_ARGS)

# mypy reads the types of the extras, which the tests install.
lint: $(VENV)/.test $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Dependency groups came with pip 25.1.
$(VENV)/.pip:
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) 'pip>=25.1'
	@touch $@

$(VENV)/.demo: pyproject.toml $(VENV)/.pip
	$(INSTALL) --editable '.[sample]'
	@touch $@

$(VENV)/.test: pyproject.toml $(VENV)/.pip
	$(INSTALL) --editable '.[sample,tensorflow,tune,ray]' --group test
	@touch $@

$(VENV)/.lint: pyproject.toml $(VENV)/.pip
	$(INSTALL) --group lint
	@touch $@
