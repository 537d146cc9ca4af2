PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST_FLAGS ?= -n 3 --dist loadfile --no-loadscope-reorder
QUICK_FLAGS ?= -n 2 --dist loadfile

.PHONY: setup demo test check quick wheel verify reproduce publish tables site experiment lock

setup: $(VENV)/installed

$(VENV)/installed: requirements-dev.txt pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --require-hashes -r requirements-dev.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

# The smoke suite with the scripted reference agent. Needs no key.
demo: setup
	$(BIN)/bench run --suite smoke --agent reference

test: setup
	$(BIN)/pytest $(PYTEST_FLAGS)

check: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

# The checks, and the tests that need only Python and are not listed as slow.
SLOW = $(shell grep '^tests/' tests/slow.txt)
quick: check
	@$(BIN)/pytest --quiet $(QUICK_FLAGS) -m "not docker and not browser and not shared and not llama" \
		$(foreach each,$(SLOW),$(if $(findstring ::,$(each)),--deselect,--ignore)=$(each))

wheel: setup
	$(BIN)/hatchling build --target wheel

# Check results/ and the pages made from it, offline.
verify: setup
	$(BIN)/python -m bench.publishing verify

# Run the published scripted runs again, replay the calls of the others, and compare every number.
reproduce: setup
	$(BIN)/python -m bench.publishing reproduce

# Run the scripted agents and stage their runs in results/.
publish: setup
	$(BIN)/python -m bench.publishing scripted

# Write the README's answer, and the pages and charts in results/, from the runs there.
tables: setup
	$(BIN)/python -m bench.publishing tables

# The HTML report that GitHub Pages shows, in site/.
site: setup
	$(BIN)/python -m bench.publishing site

# Register and run the full study in the kit's own loop.
# It shows the cost and asks first: make experiment MAX_USD=500 [BENCH_SEED=7]
experiment: setup
	$(BIN)/python -m bench.publishing experiment $(if $(MAX_USD),--max-usd "$(MAX_USD)") $(if $(YES),--yes)

LOCK = $(BIN)/uv pip compile --quiet --universal --generate-hashes --python-version 3.11
lock: setup
	$(LOCK) pyproject.toml --extra dev -o requirements-dev.txt
	$(LOCK) pyproject.toml -c requirements-dev.txt -o requirements.txt
	$(LOCK) scripts/speed/requirements.in -o scripts/speed/requirements.txt
	PATH="$(abspath $(BIN)):$$PATH" images/lock
