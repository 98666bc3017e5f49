name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

env:
  # The runners have no GPU, and PyPI's torch for Linux brings gigabytes of CUDA.
  PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: command -v chromium # the runner's own; without it the browser's test would be skipped
      - run: make test SLOW=1
      - run: make wheel-test

  # Untried: devae has only been run on Linux so far.
  install-and-train:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install .
      # The macOS runners announce a GPU that they cannot use.
      - run: devae train --steps 20 --device cpu --out runs/check
      - run: devae evaluate runs/check --json
