name: CI
on:
  pull_request:
  merge_group:
  push:
    branches: [main]
permissions: {}
jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: make test
      # These two install their tools with conda, which the runner's image has.
      - run: make lint
      - run: make e2e
