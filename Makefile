PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin

.PHONY: install install-neural demo ui test test-manual test-services lint docs bench bench-size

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

test-manual: install
	$(BIN)/pytest -n auto tests/manual

# MariaDB must be installed too: Debian's packages are mariadb-server-core and mariadb-client-core.
.tools/services:
	micromamba create --quiet --yes --prefix $(CURDIR)/$@ --channel conda-forge postgresql redis-server seaweedfs

test-services: $(UV) | .tools/services
	$(UV) sync --quiet --locked --inexact --compile-bytecode --python $(PYTHON) $(addprefix --extra ,postgres mysql s3 celery dask)
	PATH="$(CURDIR)/.tools/services/bin:$$PATH:/usr/sbin" $(BIN)/pytest tests/services

docs: install
	$(BIN)/python docs/generate.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(UV)
	$(UV) sync --quiet --locked --inexact --compile-bytecode --python $(PYTHON) --group bench
	$(BIN)/python -m benchmarks.peers

bench-size: install
	for kind in ratings grocery media; do $(BIN)/python -m benchmarks.size $$kind || exit; done
	$(BIN)/python -m benchmarks.crawl_memory
