# Needs only Python 3.14. `make run ARGS="-m Dealer"` and `make test ARGS="-m 'not real'"` pass options on.
# Chroma needs onnxruntime, which has no build for 3.15 yet.
VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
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

# Our own environment is replaced if another version of Python made it.
INTERPRETER = $(BIN)/python$(VERSION)
$(INTERPRETER):
	@$(PYTHON) -c "import sys; assert sys.version.startswith('$(VERSION).')" 2>/dev/null || { \
		echo "Lessy needs Python $(VERSION). Install it (uv python install $(VERSION)), or name it: make PYTHON=/path/to/python"; exit 1; }
	$(PYTHON) -m venv $(if $(filter .venv,$(VENV)),--clear) $(VENV)

$(VENV)/installed: pyproject.toml | $(INTERPRETER)
	@echo "Installing Lessy into $(VENV). This takes a minute or two, once."
	@$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[pdf,speech]"
	@touch $@

$(VENV)/installed-dev: pyproject.toml | $(INTERPRETER)
	@echo "Installing Lessy and its test tools into $(VENV). This takes a minute or two, once."
	@$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[dev]"
	@touch $@ $(VENV)/installed
