name: ci
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-latest
    # .ci/run installs Debian 12's ClickHouse and Chromium.
    container: golang:1.26-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: bash .ci/run
      - name: Released versions are unchanged
        if: github.event_name == 'pull_request'
        run: |
          git show "origin/$GITHUB_BASE_REF:spec/gen.lock" > "$RUNNER_TEMP/base.lock"
          go run ./cmd/gen check -format github -against "$RUNNER_TEMP/base.lock"
