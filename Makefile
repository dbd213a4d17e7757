# Needs only Python 3.11 or newer. `make run ARGS="-m Dealer"` and `make test ARGS="-m 'not real'"` pass options on.
PYTHON ?= $(firstword $(foreach name,python3.11 python3.12 python3.13 python3,$(shell $(name) -c "print('$(name)')" 2>/dev/null)) python3)
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: run test check

run: $(VENV)/installed
	@$(BIN)/lessy $(ARGS)

test: $(VENV)/installed-dev
	$(BIN)/pytest $(ARGS)

check: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	@$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11) and 'Lessy needs Python 3.11 or newer: make PYTHON=/path/to/python')"
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/pip
	@echo "Installing Lessy into $(VENV). This takes a minute or two, once."
	@$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[pdf,speech]"
	@touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/pip
	@echo "Installing Lessy and its test tools into $(VENV). This takes a minute or two, once."
	@$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[dev]"
	@touch $@ $(VENV)/installed
