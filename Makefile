PYTHON ?= python3
QGIS_VERSION ?= 3.44
DATA ?= ../shared/data
PLATFORM ?= windows
# The tests' own environment, with a small torch for the CPU. With ENV=.venv they use the pinned torch, which is 3 GB.
ENV := .build/env
BIN := .venv/bin
SHIPPED := __init__.py run_engine.py holomine_engine holomine_qgis processing_algorithms
QGIS := .build/qgis-$(QGIS_VERSION)
# The desktop of QGIS 3.40 cannot start without a screen, so it is tested only where there is xvfb-run.
OLD_QGIS := $(if $(shell command -v xvfb-run),.build/qgis-3.40)
CONDA := .build/rattler/bin/python tools/install_conda.py
PIP_INSTALL := -m pip install --quiet
# Two test workers share the cores, and threads that spin while they wait would slow each other down.
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 OMP_WAIT_POLICY=PASSIVE
WITH_QGIS := HOLOMINE_QGIS=$(QGIS) $(OLD_QGIS:%=HOLOMINE_OLD_QGIS=%)

# The tests start Python hundreds of times, and each would compile all that it imports again.
unexport PYTHONDONTWRITEBYTECODE
# The user's own libraries must not stand in for the pinned ones.
export PYTHONNOUSERSITE := 1

.PHONY: demo test test-tools test-windows lint zip bundle engine model screenshots bench

demo: engine
	rm -rf demo
	$(BIN)/python tools/demo.py demo

test: test-tools
	$(ONE_THREAD) $(WITH_QGIS) $(ENV)/bin/python -m pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder \
		--durations 15 $(TESTS)

test-tools: $(ENV)/tests.done $(QGIS)/done $(OLD_QGIS:%=%/done)

test-windows: $(ENV)/tests.done
	$(ONE_THREAD) $(ENV)/bin/python tools/under_wine.py .build/windows $(or $(TESTS),--dask)

lint: $(ENV)/tests.done
	$(ENV)/bin/ruff check .
	$(ENV)/bin/ruff format --check .
	mkdir -p .build && ln -sfn .. .build/holomine
	cd .build && "$(abspath $(ENV))/bin/python" -m mypy --config-file ../pyproject.toml -m holomine -m holomine.run_engine \
		-p holomine.holomine_engine -p holomine.holomine_qgis -p holomine.processing_algorithms
	$(ENV)/bin/python tools/check_imports.py
	$(ENV)/bin/python -m bandit --quiet --recursive $(SHIPPED)
	$(ENV)/bin/python -m flake8 --select=QGS103,QGS104,QGS4 holomine_qgis processing_algorithms

zip:
	$(PYTHON) tools/build_zip.py dist/holomine.zip

bundle: .venv/dev.done
	$(BIN)/python tools/build_bundle.py $(PLATFORM) dist/holomine-$(PLATFORM) $(EXTRAS)

engine: .venv/engine.done

model: .venv/train.done
	PATH="$(CURDIR)/$(BIN):$$PATH" bash tools/rebuild_model.sh $(DATA) .build/model

screenshots: .venv/dev.done $(QGIS)/done
	HOLOMINE_QGIS=$(QGIS) PYTHONPATH=tests $(BIN)/python tools/screenshots.py docs

bench: .venv/benchmark.done $(QGIS)/done
	HOLOMINE_QGIS=$(QGIS) $(BIN)/python tools/bench.py $(DATA) $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/engine.done: requirements/engine.txt pyproject.toml | $(BIN)/python
	$(BIN)/python $(PIP_INSTALL) -r $< -e .
	touch $@

.venv/benchmark.done: requirements/benchmark.txt .venv/train.done
	$(BIN)/python $(PIP_INSTALL) --no-deps -r $<
	touch $@

.venv/tests.done: .venv/train.done .venv/cluster.done .venv/dev.done
	touch $@

.venv/%.done: requirements/%.txt .venv/engine.done
	$(BIN)/python $(PIP_INSTALL) -r $<
	touch $@

.build/rattler/done: requirements/setup.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python $(PIP_INSTALL) -r $<
	touch $@

# The Python that set-up installs. The libraries of torch that we pin come from pip, as they do for users.
.build/env/done: | .build/rattler/done
	$(CONDA) $(@D) python==$(shell sed -n 's/^PYTHON = "\(.*\)"/\1/p' holomine_engine/installing/platforms.py) \
		pip strace 'pytorch * cpu*' 'torchvision * cpu*' --without $(PINNED_FOR_TORCH)
	touch $@
PINNED_FOR_TORCH := numpy pillow sympy mpmath networkx jinja2 markupsafe filelock fsspec typing_extensions

.build/env/tests.done: $(addprefix requirements/,engine.txt train.txt cluster.txt dev.txt) pyproject.toml .build/env/done
	grep -h == $(filter %.txt,$^) | grep -vE '^torch(vision)?==' > $(@D)/pins.txt
	$(@D)/bin/python $(PIP_INSTALL) --no-deps --no-compile --no-warn-script-location --root-user-action=ignore \
		-r $(@D)/pins.txt -e .
	touch $@

# Qt needs the compilers only to write its own manual.
.build/qgis-%/done: | .build/rattler/done
	$(CONDA) $(@D) qgis=$* python=3.11 --without 'libllvm*' 'libclang*'
	touch $@
