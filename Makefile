CONDA := $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
BIN := .venv/bin

ifneq ($(wildcard ../shared/data),)
RPARITY_DATA ?= ../shared/data
endif
ifdef RPARITY_DATA
override RPARITY_DATA := $(abspath $(RPARITY_DATA))
export RPARITY_DATA
endif

.PHONY: all runtime demo test lint benchmark lock

all: .venv/.ready

.venv/.ready: environment.yml pyproject.toml
	rm -rf .venv
ifdef CONDA
	$(CONDA) env create --quiet --yes --prefix $(CURDIR)/.venv --file environment.yml
	$(BIN)/python -m pip install --quiet --no-build-isolation --no-deps --editable .
else
	python3 -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
endif
	touch $@

runtime: all
	$(BIN)/rparity setup

demo: runtime
	$(BIN)/rparity run examples/birthwt.yaml --out demo-output

test: runtime
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

.lint/.ready:
	$(if $(CONDA),,$(error lintr needs micromamba, mamba or conda on PATH))
	rm -rf .lint
	$(CONDA) create --quiet --yes --prefix $(CURDIR)/.lint --override-channels \
		--channel conda-forge r-base=4.5 r-lintr=3.3
	touch $@

lint: all .lint/.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	LC_ALL=C.UTF-8 .lint/bin/Rscript --vanilla tools/lint.R

benchmark: runtime
	$(BIN)/python benchmarks/run.py

lock: all
	$(BIN)/python tools/make_lock.py
