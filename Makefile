UV := .tools/bin/uv
BIN := .venv/bin
# --inexact keeps the extras that another target added.
SYNC := $(UV) sync --quiet --locked --inexact --compile-bytecode --no-install-package gensim

.PHONY: install install-neural demo ui test test-manual test-services lint docs bench bench-size

$(UV):
	python3 -m venv .tools
	.tools/bin/pip install --quiet "uv>=0.14"

# gensim has no wheel for Python 3.14. Building one needs a C++ compiler, and takes a minute.
.tools/wheels: | $(UV)
	.tools/bin/python tools/gensim_source.py .tools/gensim
	$(UV) build --quiet --wheel --python $(shell cat .python-version) .tools/gensim
	mv .tools/gensim/dist $@

install: $(UV) .tools/wheels
	$(SYNC)
	$(UV) pip install --quiet --compile-bytecode --python $(BIN)/python --no-deps --find-links .tools/wheels gensim==4.4.0

install-neural: install
	$(SYNC) --extra neural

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

test-services: install | .tools/services
	$(SYNC) $(addprefix --extra ,postgres mysql s3 celery dask)
	PATH="$(CURDIR)/.tools/services/bin:$$PATH:/usr/sbin" $(BIN)/pytest tests/services

docs: install
	$(BIN)/python docs/generate.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(SYNC) --group bench
	$(BIN)/python -m benchmarks.peers

bench-size: install
	for kind in ratings grocery media; do $(BIN)/python -m benchmarks.size $$kind || exit; done
	$(BIN)/python -m benchmarks.crawl_memory
