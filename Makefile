PYTHON ?=
BIN := .venv/bin
SETUP := sh scripts/setup.sh "$(PYTHON)"
COMPILE := $(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate

# The URL reaches the recipe through the environment, so that neither make nor the shell interprets it.
unexport URL
MAKEOVERRIDES :=
export CRAWL_URL := $(value URL)

.PHONY: help crawl replay setup test test-peers bench check format schemas lock

help:
	@echo 'make crawl URL=https://example.org/   capture a site into WARCs; ARGS="..." adds options'
	@echo 'make replay                           browse what was captured; ARGS="..." goes to hirsel serve'
	@echo 'make setup                            install Hirsel and the development tools into .venv'
	@echo 'make test                             run the tests; ARGS="..." goes to pytest'
	@echo 'make test-peers                       test against Heritrix, warcprox and other real programs'
	@echo 'make bench                            list the benchmarks; ARGS="docs" runs one'
	@echo 'make check                            lint, and check formatting, types and import direction'
	@echo 'make format                           format the code'
	@echo 'make schemas                          write schemas/ and the SQL that creates a database'
	@echo 'make lock                             pin the dependencies that pyproject.toml names'

crawl:
	@test -n "$$CRAWL_URL" || { echo "Say what to crawl: make crawl URL=https://example.org/" >&2; exit 2; }
	@$(SETUP) requirements.txt
	@exec $(BIN)/hirsel crawl $(ARGS) -- "$$CRAWL_URL"

replay:
	@$(SETUP) requirements.txt
	@sh scripts/install-pywb.sh
	@exec $(BIN)/hirsel serve $(ARGS)

setup:
	@$(SETUP) requirements-dev.txt

test: setup
	@sh scripts/install-servers.sh
	@sh scripts/install-pywb.sh
	@sh scripts/install-web-apps.sh
	@sh scripts/install-peers.sh canaille
	$(BIN)/pytest -n 3 -m 'not peers' $(ARGS)

test-peers: setup
	@sh scripts/install-servers.sh
	@sh scripts/install-servers.sh --only libfaketime
	@sh scripts/install-peers.sh
	$(BIN)/pytest -n 2 --dist loadfile -m peers tests/peers tests/hirsel/console tests/hirsel/room $(ARGS)

bench: setup
	@sh scripts/install-bench.sh $(ARGS)
	@exec $(BIN)/python -m bench $(ARGS)

check: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: setup
	$(BIN)/ruff check --select I --fix .
	$(BIN)/ruff format .

schemas: setup
	$(BIN)/python -m hirsel.schemas schemas
	$(BIN)/python -m hirsel.shared.runtime.db.migrations.fresh

# The second list is held to the first, so users run the versions that were tested.
lock: $(BIN)/uv
	$(COMPILE) --extra dev --output-file requirements-dev.txt $(ARGS)
	$(COMPILE) --constraint requirements-dev.txt --output-file requirements.txt
	echo pywb==2.10.0 | $(subst pyproject.toml,-,$(COMPILE)) --output-file requirements-pywb.txt $(ARGS)

$(BIN)/uv:
	@$(SETUP) requirements-dev.txt
