#!/bin/sh
# The main job, end to end, in a throwaway folder. It needs only Go, and all its usage is sample data.
set -eu
cd "$(dirname "$0")/.."
demo=$(mktemp -d)
trap 'rm -rf "$demo"' EXIT
export PATH="$demo/bin:$PATH" RUNTALLY_DATA_DIR="$demo/data"
step() { printf '\n== %s\n' "$1"; }

step "Build"
go build -o "$demo/bin/" ./cmd/gen ./cmd/runtally ./examples/agent

step "Generate from the Go types in spec/"
gen -spec ./spec -schema "$demo/out/schema" -ts "$demo/out/ts" -docs "$demo/out/docs"
(cd "$demo/out" && ls -d ./*/*)
sed -n '/^export interface ToolCall /,/^}/p' "$demo/out/ts/types.ts" | grep -v '\*'

step "Validate sample events; the version 0 ones migrate"
runtally validate spec/testdata/*.json

step "Refuse one that carries content"
if sed 's/"status"/"prompt": "private", &/' spec/testdata/tool_call.v1.json | runtally validate; then
	exit 1
fi

step "Store them, and read one back"
runtally ingest spec/testdata/*.v1.json
runtally show run-1

step "Record an agent that talks to a scripted model on loopback"
agent | runtally ingest

step "Report"
runtally usage --since 2026-01-01 --by model
