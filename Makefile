PYTHON ?= python3
VENV ?= .venv
INSTALL = $(VENV)/bin/python -m pip install --quiet --constraint constraints.txt --editable
PYTEST = $(VENV)/bin/pytest --dist loadfile --numprocesses auto --maxprocesses 4

.PHONY: run test test-slow lint constraints

# Pass options with ARGS, as in `make run ARGS="--port 8080"`.
run: $(VENV)/has-run
	@exec $(VENV)/bin/mctree serve $(ARGS)

# Compiled first, or each process of the tests would do it.
test: $(VENV)/has-test
	$(VENV)/bin/python -m mctree.learner
	$(PYTEST) -m "not slow" $(ARGS)

# Faults, the browser, generated requests and other servers; .ci/run lists the programs they need.
test-slow: $(VENV)/has-test $(VENV)/has-spark
	$(PYTEST) -m slow $(ARGS)

# The page's linter needs npx.
lint: $(VENV)/has-test $(VENV)/has-lint
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports
	npx --yes @biomejs/biome@2.6.11 ci --error-on-warnings

# Pins the newest versions that fit; needs uv.
constraints:
	uv pip compile pyproject.toml --extra test --extra spark --extra lint --universal --python-version 3.11 \
		--upgrade --no-header --no-annotate --quiet --output-file constraints.txt

$(VENV)/bin/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "mctree needs Python 3.11 or later: make PYTHON=python3.11 ..." >&2; exit 1; }
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(VENV)/has-run: pyproject.toml constraints.txt | $(VENV)/bin/python
	$(INSTALL) '.[onnx]'
	@touch $@

$(VENV)/has-%: pyproject.toml constraints.txt | $(VENV)/bin/python
	$(INSTALL) '.[$*]'
	@touch $@
