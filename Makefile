PYTHON ?= python3
BIN := .venv/bin
DRIVERS ?= ../shared/peers

.PHONY: demo test install pango docs benchmark

demo: .venv/installed pango
	$(BIN)/audit demo

test: .venv/installed-dev pango
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n auto

install: .venv/installed pango

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e '.[excel,examples]'
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@

pango: .venv/installed
	@$(BIN)/python -c 'import weasyprint' >/dev/null 2>&1 || sh scripts/install-pango.sh

# The pages and schemas that are made from the code.
docs: .venv/installed
	$(BIN)/audit rules --markdown > docs/rules.md
	$(BIN)/audit schema spec > docs/spec.schema.json
	$(BIN)/audit schema result > docs/result.schema.json

benchmark: .venv/installed-dev
	$(BIN)/python -m benchmarks.peers $(DRIVERS)
