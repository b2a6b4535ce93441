PYTHON ?= python3
# PyMOL needs NumPy 2 and ChimeraX NumPy 1, and the peers crash beside gemmi: hence three environments.
ENV := .venv/bin
CHIMERAX := .venv-chimerax/bin
PEERS := .venv-peers/bin
# ChimeraX's only headless wheel is for this one platform.
HAS_CHIMERAX := $(shell $(PYTHON) -c "import platform as p, sys; print('yes' * ((sys.platform, p.machine(), sys.version_info[:2]) == ('linux', 'x86_64', (3, 11))))")
HAS_DISPLAY := $(DISPLAY)$(WAYLAND_DISPLAY)$(filter Darwin,$(shell uname))

.PHONY: demo test lint plugin bundle dist bench bundle-installed

demo: $(ENV)/.ready
	$(ENV)/phisical pymol -q $(if $(HAS_DISPLAY),,-c) tools/demo.py

test: $(ENV)/.ready $(if $(HAS_CHIMERAX),bundle-installed)
	$(ENV)/pytest -q
ifdef HAS_CHIMERAX
	PYTHONFAULTHANDLER=1 $(CHIMERAX)/pytest -q
else
	@echo "The ChimeraX tests need Python 3.11 on x86-64 Linux, and were not run."; test -z "$(CI)"
endif

lint: $(ENV)/.ready
	$(ENV)/ruff check
	$(ENV)/ruff format --check
	$(ENV)/mypy

plugin:
	$(PYTHON) tools/build.py plugin

bundle: $(CHIMERAX)/.ready
	rm -f dist/ChimeraX_PhiSiCal-*.whl
	$(CHIMERAX)/python tools/build.py bundle > $(CHIMERAX)/build.log
	@ls dist/ChimeraX_PhiSiCal-*.whl

dist: $(ENV)/.ready plugin bundle
	$(ENV)/python -m build

# make bench STRUCTURES="a.pdb b.cif.gz"
bench: $(ENV)/.ready $(PEERS)/.ready bundle-installed
	$(ENV)/python benchmarks/speed.py $(STRUCTURES)

bundle-installed: bundle
	$(CHIMERAX)/pip install -q --no-deps --force-reinstall dist/ChimeraX_PhiSiCal-*.whl

$(ENV)/.ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(ENV)/pip install -q -e ".[pymol,dev]"
	touch $@

$(CHIMERAX)/.ready: tools/chimerax-requirements.txt
	$(PYTHON) -m venv .venv-chimerax
	$(CHIMERAX)/pip install -q -r $<
	$(CHIMERAX)/pip install -q --no-deps chimerax==0.1.71
	touch $@

$(PEERS)/.ready:
	$(PYTHON) -m venv .venv-peers
	$(PEERS)/pip install -q cctbx-base
	$(PEERS)/pip install -q --pre coot-headless-api
	touch $@
