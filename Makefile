PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin

.PHONY: install install-neural demo ui test lint docs

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet "uv>=0.14"

# --inexact keeps what install-neural added.
install: $(UV)
	$(UV) sync --quiet --locked --inexact --compile-bytecode --python $(PYTHON)

# pip, unlike the lock file, takes a CPU build of PyTorch where the machine offers one.
install-neural: install
	.tools/bin/pip --python $(BIN)/python install --quiet "torch==2.13.0"
	$(UV) export --quiet --locked --no-hashes --no-emit-project --extra neural --prune torch | $(UV) pip install --quiet -r -

demo: install
	$(BIN)/palate demo

ui: install
	$(BIN)/palate ui

test: install
	$(BIN)/pytest -n auto --dist loadfile

docs: install
	$(BIN)/python docs/generate.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
