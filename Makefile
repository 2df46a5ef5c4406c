CONDA := $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
BIN := .venv/bin

ifneq ($(wildcard ../shared/data),)
RPARITY_DATA ?= ../shared/data
endif
ifdef RPARITY_DATA
override RPARITY_DATA := $(abspath $(RPARITY_DATA))
export RPARITY_DATA
endif

define environment
	$(if $(CONDA),,$(error $(1) needs micromamba, mamba or conda on PATH))
	rm -rf $(1)
	$(CONDA) create --quiet --yes --prefix $(CURDIR)/$(1) --override-channels --channel conda-forge $(2)
	touch $@
endef

# The families whose data are no regression's have generated tests of their own.
of_own_design = $(foreach family,sem meta arima,$(wildcard tests/$(1)/test_$(family)_*.py))

.PHONY: all runtime demo docs test differential invariance conformance scoreboards lint benchmark follow-ups soak lock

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

docs: runtime
	$(BIN)/python tools/manual/build.py

test: runtime
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

differential: runtime
	cd tests && ../$(BIN)/python -m differential
	EVERY_CASE=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadfile $(call of_own_design,differential)

invariance: runtime
	cd tests && ../$(BIN)/python -m invariance
	EVERY_CASE=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadfile $(call of_own_design,invariance)

conformance: runtime
	EVERY_CASE=1 $(BIN)/python -m pytest tests/parity/test_suite_answers.py

# Only the published scoreboard needs lifelines and glum. The rest is what the suite imports.
build/boards/.ready:
	$(call environment,build/boards,python=3.11 lifelines glum chardet filelock jinja2 lazy-loader \
		matplotlib-base narwhals openpyxl platformdirs py-rattler pyarrow python-calamine pyyaml requests)

scoreboards: all build/boards/.ready
	$(BIN)/python tools/scoreboards.py statsmodels scikit-learn
	PYTHONPATH=src build/boards/bin/python tools/scoreboards.py lifelines glum

.lint/.ready:
	$(call environment,.lint,r-base=4.5 r-lintr=3.3)

lint: all .lint/.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	LC_ALL=C.UTF-8 .lint/bin/Rscript --vanilla tools/lint.R

# Only benchmarks need MuMIn, and pandas beside rpy2.
.bench/.ready:
	$(call environment,.bench,python=3.12 rpy2=3.6.8 r-base=4.5.3 r-mumin pandas)

benchmark: runtime .bench/.ready
	$(BIN)/python benchmarks/run.py

follow-ups: runtime
	mkdir -p build
	$(BIN)/python benchmarks/follow_ups.py > build/follow-ups.csv

soak: runtime
	$(BIN)/python benchmarks/soak.py

lock: all
	$(BIN)/python tools/make_lock.py
