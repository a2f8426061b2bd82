PYTHON ?= python3
QGIS_VERSION ?= 3.44
DATA ?= ../shared/data
PLATFORM ?= windows
BIN := .venv/bin
SHIPPED := __init__.py run_engine.py holomine_engine holomine_qgis processing_algorithms
QGIS := .build/qgis-$(QGIS_VERSION)
OLD_QGIS := .build/qgis-3.40
# Two test workers share the cores, and threads that spin while they wait would slow each other down.
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 OMP_WAIT_POLICY=PASSIVE

.PHONY: demo test lint zip bundle engine model screenshots bench

demo: engine
	rm -rf demo
	$(BIN)/python tools/demo.py demo

test: .venv/train.done .venv/cluster.done .venv/dev.done $(QGIS)/done $(OLD_QGIS)/done
	$(ONE_THREAD) HOLOMINE_QGIS=$(QGIS) HOLOMINE_OLD_QGIS=$(OLD_QGIS) $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/train.done .venv/cluster.done .venv/dev.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p .build && ln -sfn .. .build/holomine
	cd .build && ../$(BIN)/mypy --config-file ../pyproject.toml -m holomine -m holomine.run_engine \
		-p holomine.holomine_engine -p holomine.holomine_qgis -p holomine.processing_algorithms
	$(BIN)/python tools/check_imports.py
	$(BIN)/bandit --quiet --recursive $(SHIPPED)
	$(BIN)/flake8 --select=QGS103,QGS104,QGS4 holomine_qgis processing_algorithms

zip:
	$(PYTHON) tools/build_zip.py dist/holomine.zip

bundle: .venv/dev.done
	$(BIN)/python tools/build_bundle.py $(PLATFORM) dist/holomine-$(PLATFORM) $(EXTRAS)

engine: .venv/engine.done

model: .venv/train.done
	PATH="$(CURDIR)/$(BIN):$$PATH" bash tools/rebuild_model.sh $(DATA) .build/model

screenshots: .venv/dev.done $(QGIS)/done
	HOLOMINE_QGIS=$(QGIS) PYTHONPATH=tests $(BIN)/python tools/screenshots.py docs

bench: .venv/train.done $(QGIS)/done
	HOLOMINE_QGIS=$(QGIS) $(BIN)/python benchmarks/every_job.py
	$(BIN)/python -m pip install --quiet --no-deps -r requirements/benchmark.txt
	$(BIN)/python benchmarks/speed.py
	HOLOMINE_QGIS=$(QGIS) PYTHONPATH=tests $(BIN)/python benchmarks/risk_speed.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/engine.done: requirements/engine.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -r $< -e .
	touch $@

.venv/%.done: requirements/%.txt .venv/engine.done
	$(BIN)/python -m pip install --quiet -r $<
	touch $@

.build/qgis-%/done: | .venv/dev.done
	$(BIN)/python tools/install_qgis.py $(@D) $*
	touch $@
