package logs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/runtally/runtally/go/usage/price/bundled"
	"github.com/runtally/runtally/go/usage/report"
	"github.com/runtally/runtally/go/usage/store"
	"github.com/runtally/runtally/spec"
)

// canary stands wherever the sample logs have content or a path.
const canary = "CANARY"

// fixture is a folder of logs and a store.
type fixture struct {
	*testing.T
	source        Source
	logs, dataDir string
	db            *store.Store
}

func newFixture(t *testing.T, source Source) *fixture {
	t.Helper()
	f := &fixture{T: t, source: source, logs: filepath.Join(t.TempDir(), canary), dataDir: t.TempDir()}
	f.db = must(store.Create(t.Context(), filepath.Join(f.dataDir, "runtally.sqlite")))
	t.Cleanup(func() { _ = f.db.Close() })
	return f
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func (f *fixture) write(name string, parts ...string) {
	path := filepath.Join(f.logs, filepath.FromSlash(name))
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, []byte(strings.Join(parts, "")), 0o644))
}

func (f *fixture) append(name string, parts ...string) {
	before, _ := os.ReadFile(filepath.Join(f.logs, name)) // it may be new
	f.write(name, string(before), strings.Join(parts, ""))
}

func (f *fixture) remove(name string) { check(os.RemoveAll(filepath.Join(f.logs, name))) }

func (f *fixture) run() Result { return f.runWith(Options{}) }

func (f *fixture) runWith(opts Options) Result {
	f.Helper()
	opts.Path, opts.Prices = f.logs, bundled.Table()
	result, err := Import(f.Context(), f.db, f.source, opts)
	if err != nil {
		f.Fatal(err)
	}
	return result
}

func (f *fixture) want(what string, got, want any) {
	f.Helper()
	if !reflect.DeepEqual(got, want) {
		f.Errorf("%s:\n got %s\nwant %s", what, must(json.Marshal(got)), must(json.Marshal(want)))
	}
}

func (f *fixture) export() string {
	var out strings.Builder
	_, _, err := f.db.Export(f.Context(), &out, store.Cursor{})
	check(err)
	return out.String()
}

func (f *fixture) detail(id spec.ID) *store.Run { return must(f.db.Run(f.Context(), id)) }

// outputs describes each run by its calls' output tokens and its tool calls, as "10 20 Bash".
func (f *fixture) outputs() map[spec.ID]string {
	runs := map[spec.ID]string{}
	for _, row := range must(f.db.Runs(f.Context(), store.RunQuery{})) {
		run, words := f.detail(row.RunID), []string{}
		for _, call := range run.Calls {
			words = append(words, fmt.Sprint(*call.OutputTokens))
		}
		for _, tool := range run.Tools {
			words = append(words, string(tool.ToolName))
		}
		runs[row.RunID] = strings.Join(words, " ")
	}
	return runs
}

// rows returns a report of all time, as a user of --format json sees it.
func (f *fixture) rows(by string) []map[string]any {
	window := must(report.ParseWindow("2020-01-01", "2030-01-01", time.Now(), time.UTC))
	var answer struct{ Rows []map[string]any }
	check(json.Unmarshal(must(json.Marshal(must(report.Usage(f.Context(), f.db, must(report.ParseBy(by)), window)))), &answer))
	return answer.Rows
}

func (f *fixture) wantNoCanary() {
	f.Helper()
	files := filesIn(f.dataDir)
	files["the export"] = []byte(f.export())
	for name, content := range files {
		if bytes.Contains(content, []byte(canary)) {
			f.Errorf("%s holds content or a path", name)
		}
	}
}

func filesIn(dir string) map[string][]byte {
	files := map[string][]byte{}
	check(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = os.ReadFile(filepath.Join(dir, name))
		}
		return err
	}))
	return files
}

var epoch = time.Date(2026, time.September, 1, 12, 0, 0, 0, time.UTC)

func at(second int) time.Time { return epoch.Add(time.Duration(second) * time.Second) }

func stampAt(second int) string { return at(second).Format(time.RFC3339) }
