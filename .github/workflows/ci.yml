name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      options: --init
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install the certificates that micromamba needs
        run: harness/install-packages ca-certificates
      - name: Install actionlint
        uses: mamba-org/setup-micromamba@v3
        with:
          environment-name: lint
          create-args: -c conda-forge actionlint
      - run: .ci/run
        shell: bash -el {0}

  # The Action runs here, with another compiler, POCL and libgit2.
  ubuntu:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: harness/quickstart test
        env:
          EXTRA_FLAGS: -Werror
