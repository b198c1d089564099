PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

# A sourced ROS distribution must not mix with the one in the virtual environment.
unexport PYTHONPATH AMENT_PREFIX_PATH CMAKE_PREFIX_PATH RMW_IMPLEMENTATION

.PHONY: demo test lint signatures test-runtime

demo: $(VENV)/.package
	$(BIN)/clutter-perception demo

# The kernels are compiled first, so that the two test processes do not both compile them.
test: lint
	$(BIN)/python -c "import clutter_perception; clutter_perception.Detector()"
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

lint: test-runtime
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# After adding a kernel or changing its arguments. It keeps the first start quick.
signatures: test-runtime
	$(BIN)/python test/runtime/record_signatures.py clutter_perception/precompiling/signatures.json

test-runtime: $(VENV)/.interfaces

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.package: setup.py package.xml requirements.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

$(VENV)/.test-tools: test/runtime/requirements.txt | $(VENV)/.package
	$(INSTALL) --editable ".[test]" --requirement $<
	touch $@

$(VENV)/.interfaces: $(VENV)/.test-tools test/runtime/generate_interfaces.py $(wildcard test/runtime/*/*/*.*)
	$(BIN)/python test/runtime/generate_interfaces.py
	touch $@
