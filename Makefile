PYTHON ?= python3
BIN := .venv/bin
INSTALLER ?= $(BIN)/python -m pip
INSTALL := $(INSTALLER) install --quiet --constraint constraints.txt --editable
METADATA := settings.ini setup.py pyproject.toml constraints.txt
NBS ?= nbs
# The notebooks import `checks`, which is not installed.
export PYTHONPATH := $(CURDIR)

.PHONY: demo test lint notebooks lab sync outputs study pictures site wheel-test

demo: .venv/installed  ## Train on sprites; scores and figures go to runs/demo
	$(BIN)/devae train --data sprites --set spare_cores=0 --out runs/demo

test: .venv/installed-dev  ## The checks; SLOW=1 adds the slow cells, and NBS=nbs/model limits the notebooks
	@$(MAKE) --no-print-directory --jobs=2 notebooks lint

notebooks: .venv/installed-dev
	$(BIN)/python .ci/run_notebooks.py $(NBS)

lint: .venv/installed-dev  ## The checks that run no notebook
	PATH="$(CURDIR)/$(BIN):$$PATH" bash .ci/check_export
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy

lab: .venv/installed-dev  ## JupyterLab, where saving a notebook exports it
	$(BIN)/jupyter lab --config=.ci/jupyter_config.py nbs/index.ipynb

sync: .venv/installed-dev  ## Format, clean and export the notebooks
	$(BIN)/ruff check --fix-only --quiet nbs
	$(BIN)/ruff format --quiet
	$(BIN)/nbdev-clean
	$(BIN)/nbdev-export

outputs: sync  ## Run the notebooks in NBS and store what they show
	$(BIN)/python .ci/run_notebooks.py --save $(NBS)
	$(BIN)/nbdev-clean

study: .venv/installed-dev  ## Run the study NAME of nbs/studies at full size, and write its result file
	$(if $(wildcard nbs/studies/$(NAME).ipynb),,$(error Give NAME=, one of those in nbs/studies/overview.ipynb))
	PATH="$(CURDIR)/$(BIN):$$PATH" DEVAE_STUDY=full DEVAE_TEST_DATA="$(abspath $(DEVAE_TEST_DATA))" jupyter execute nbs/studies/$(NAME).ipynb

pictures:  ## Draw the README's pictures again; needs chromium
	DEVAE_PICTURES=1 $(MAKE) outputs NBS="nbs/reference/browser.ipynb nbs/tutorials/specimens.ipynb"

site: .venv/installed-dev  ## The manual as a web site, in _docs; needs quarto
	PATH="$(CURDIR)/$(BIN):$$PATH" nbdev-docs

wheel-test: .venv/installed-dev  ## Build a wheel, install it elsewhere and train with it
	PYTHONPATH= PATH="$(CURDIR)/$(BIN):$$PATH" bash .ci/check_wheel

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: $(METADATA) | $(BIN)/pip
	@echo "Installing devae into .venv: the first time takes a few minutes."
	$(INSTALL) .
	touch $@

.venv/installed-dev: $(METADATA) | $(BIN)/pip
	@echo "Installing devae and its test tools into .venv: the first time takes a few minutes."
	$(INSTALL) ".[dev]"
	touch .venv/installed $@
