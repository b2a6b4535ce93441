PYTHON ?= python3
# PyMOL needs NumPy 2 and ChimeraX NumPy 1, and the peers crash beside gemmi: hence three environments.
CHIMERAX := .venv-chimerax/bin
PEERS := .venv-peers/bin
# ChimeraX's only headless wheel is for this one platform.
HAS_CHIMERAX := $(shell $(PYTHON) -c "import platform as p, sys; print('yes' * ((sys.platform, p.machine(), sys.version_info[:2]) == ('linux', 'x86_64', (3, 11))))")
HAS_DISPLAY := $(DISPLAY)$(WAYLAND_DISPLAY)$(filter Darwin,$(shell uname))

# Where PyMOL comes from: pip, conda or none. Its wheels work only here; see docs/install.md.
HAS_WHEEL := $(shell $(PYTHON) tools/has_pymol_wheel.py)
CONDA ?= $(or $(shell command -v micromamba || command -v mamba || command -v conda),$(MAMBA_EXE),$(CONDA_EXE))
PYMOL_FROM ?= $(if $(HAS_WHEEL),pip,$(if $(CONDA),conda,none))
ifeq ($(filter pip conda none,$(PYMOL_FROM)),)
$(error PYMOL_FROM must be pip, conda or none)
endif
IN_CONDA := .venv-conda/bin
ENV := $(if $(filter conda,$(PYMOL_FROM)),$(IN_CONDA),.venv/bin)
NO_PYMOL := PyMOL is not installed. Where its wheels do not work, it needs conda, mamba or micromamba: see docs/install.md.

.PHONY: demo test test-pymol test-chimerax test-conda lint plugin bundle dist bench bundle-installed

demo: $(ENV)/.installed
ifeq ($(PYMOL_FROM),none)
	$(ENV)/python tests/demo_report.py
	@echo "$(NO_PYMOL) The demo is a report instead."
else
	$(ENV)/phisical pymol -q $(if $(HAS_DISPLAY),,-c) tools/demo.py
endif

# With -j2 the two run side by side.
test: test-pymol test-chimerax
test-pymol test-chimerax: $(ENV)/.ready $(if $(HAS_CHIMERAX),bundle-installed)

test-pymol:
	$(ENV)/pytest -q
ifeq ($(PYMOL_FROM),none)
	@echo "$(NO_PYMOL) Its tests were not run."; test -z "$(CI)"
endif

test-chimerax:
ifdef HAS_CHIMERAX
	PYTHONFAULTHANDLER=1 $(CHIMERAX)/pytest -q
else
	@echo "The ChimeraX tests need Python 3.11 on x86-64 Linux, and were not run."; test -z "$(CI)"
endif

# The ways into conda-forge's PyMOL, its undo and its window; and a PyMOL that is too old.
test-conda: $(IN_CONDA)/.installed .venv-old-pymol/bin/pymol
	$(IN_CONDA)/python -m pip install -q pytest
	$(IN_CONDA)/pytest -q $(addprefix tests/in_pymol/,test_installing.py test_undo.py test_window.py old_python.py)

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

# make bench STRUCTURES="a.pdb b.cif.gz" PARTS="python mend"
bench: $(ENV)/.ready $(PEERS)/.ready bundle-installed
	$(ENV)/python benchmarks/speed.py $(STRUCTURES) $(if $(PARTS),--only $(PARTS))

bundle-installed: bundle
	$(CHIMERAX)/pip install -q --no-deps --force-reinstall dist/ChimeraX_PhiSiCal-*.whl

# An environment is .installed for use, and then .ready for development.
.venv/bin/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install -q -e ".$(if $(filter pip,$(PYMOL_FROM)),[pymol])"
	touch $@

$(IN_CONDA)/.created: environment.yml
	@test -n "$(CONDA)" || { echo "This needs conda, mamba or micromamba: see docs/install.md."; false; }
	rm -rf .venv-conda
	CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$(CONDA)" env create -q -p "$(CURDIR)/.venv-conda" -f $<
	touch $@

$(IN_CONDA)/.installed: $(IN_CONDA)/.created pyproject.toml
	$(IN_CONDA)/python -m pip install -q -e .
	touch $@

.venv-old-pymol/bin/pymol:
	"$(CONDA)" create -q -y -p "$(CURDIR)/.venv-old-pymol" -c conda-forge pymol-open-source=3.0 python=3.8

$(ENV)/.ready: $(ENV)/.installed
	$(ENV)/python -m pip install -q -e ".[dev]"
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
	$(PEERS)/pip install -q servalcat
	touch $@
