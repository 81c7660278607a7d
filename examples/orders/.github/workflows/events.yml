# Fails a pull request whose generated files are stale, or that changes a version which has shipped.
name: events
on: pull_request
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: git show "origin/$GITHUB_BASE_REF:spec/gen.lock" > "$RUNNER_TEMP/base.lock"
      - run: make check CHECK="-format github -against $RUNNER_TEMP/base.lock"
