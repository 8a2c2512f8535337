name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      # The runner has conda, with which tools/bazel installs the rest.
      - run: .ci/run
        env:
          NETPARITY_REMOTE_CACHE: ${{ secrets.NETPARITY_REMOTE_CACHE }}
