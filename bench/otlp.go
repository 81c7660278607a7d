package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"

	"github.com/runtally/runtally/bench/race"
	"github.com/runtally/runtally/bench/samplelogs"
)

func init() {
	comparisons = append(comparisons, race.Comparison{
		Feature: "export spans", Via: "CLI", Input: "what 100 MB of claude-code logs hold", Rounds: 3, Prepare: prepareSpanExport,
	})
}

func prepareSpanExport(env *race.Env) ([]race.Contender, error) {
	runtally, err := env.Binary("runtally")
	if err != nil {
		return nil, err
	}
	dir, err := env.TempDir()
	if err != nil {
		return nil, err
	}
	if _, err := samplelogs.ClaudeCode(dir, 100e6); err != nil {
		return nil, err
	}
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(runtally, args...)
		cmd.Env = []string{"RUNTALLY_DATA_DIR=" + filepath.Join(dir, "data")}
		return cmd
	}
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	env.Cleanup(receiver.Close)
	export := race.Command(func() (*exec.Cmd, error) {
		return command("export", "--format=otlp", "--all", "--endpoint", receiver.URL), nil
	})
	return []race.Contender{{Name: "runtally", Run: export}}, command("import", "claude-code", dir).Run()
}
