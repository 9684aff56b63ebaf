# The first of these that runs and is a version with wheels for every dependency.
PYTHON ?= $(shell for python in python3 python3.12 python3.11; do \
	$$python -c "import sys; assert (3, 11) <= sys.version_info < (3, 13)" 2>/dev/null && break; done; echo $$python)
BIN := .venv/bin
DEBIAN_PACKAGES := ardour chromium desktop-file-utils espeak-ng fluid-soundfont-gm fluidsynth iproute2 jackd2 \
	liblo-tools libportaudio2 lua5.4 pd-jsusfx puredata-core timgm6mb-soundfont

.PHONY: run test docs system-packages

run: .venv/installed
	$(BIN)/sideman serve --demo

test: .venv/installed-dev system-packages
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

docs: .venv/installed
	PYTHONUTF8=1 $(BIN)/python -m bridge.reference > docs/reference.md

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# Elsewhere than on Debian, tests that need a missing program are skipped.
system-packages:
	@command -v apt-get >/dev/null || exit 0; \
	missing=$$(for package in $(DEBIAN_PACKAGES); do \
		dpkg-query -W -f='$${Status}' $$package 2>/dev/null | grep -q 'ok installed' || echo $$package; done); \
	[ -n "$$missing" ] || exit 0; \
	sudo=$$([ "$$(id -u)" = 0 ] || echo sudo); \
	$$sudo apt-get update -qq && \
	$$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $$missing
