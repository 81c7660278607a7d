package sqlite_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/runtally/runtally/gen"
	"github.com/runtally/runtally/internal/testenv"
)

// TestRoundTrip does what a user does: gen, then sqlc, then go test, in a
// module of their own. That module, testdata/shop, has awkward tables, a table
// for each of the hardest events, and three styles of sqlc configuration.
func TestRoundTrip(t *testing.T) {
	hard := testenv.Shared(t, "cases", "specs", "hard")
	p, repository := project{t, t.TempDir()}, project{t, testenv.Root()}
	p.must(os.CopyFS(p.root, os.DirFS("testdata/shop")))
	p.must(os.CopyFS(p.root, os.DirFS(hard)))
	p.write("go.sum", repository.read("go.sum"))
	p.write("go.mod", strings.Replace(repository.read("go.mod"), "github.com/runtally/runtally", "example.com/shop", 1)+
		fmt.Sprintf("\nrequire github.com/runtally/runtally v0.0.0\nreplace github.com/runtally/runtally => %q\n", repository.root))
	p.wrapEvents()

	generate := func() {
		for _, dir := range []string{"queries", "styled", "old"} {
			out, err := gen.Generate(gen.Config{Spec: p.path("spec"), SQL: p.path(dir)})
			p.must(err)
			_, err = out.Write()
			p.must(err)
		}
	}
	generate()
	// New columns, in the middle of the struct and named by keywords, come by ALTER TABLE.
	p.write("spec/tables.go", strings.Replace(p.read("spec/tables.go"), "\tTrue ", "\tLimit *int32\n\tNote *string\n\tTrue ", 1))
	generate()

	for _, config := range []string{"sqlc.yaml", "old/sqlc.json"} {
		repository.goCommand("tool", "-modfile=tools/go.mod", "sqlc", "generate", "-f", p.path(config))
	}
	p.goCommand("test", "./...")
}

// wrapEvents declares a table for each event, on a struct that adds a key to it.
func (p project) wrapEvents() {
	entries, err := os.ReadDir(p.path("spec"))
	p.must(err)
	var tables, wrappers string
	for _, entry := range entries {
		for _, m := range regexp.MustCompile(`//gen:event (\w+) v1\ntype (\w+)`).FindAllStringSubmatch(p.read("spec/"+entry.Name()), -1) {
			tables += fmt.Sprintf("//gen:table %s key=key\ntype %sRow struct {\n\tKey string\n\t%[2]s\n}\n\n", m[1], m[2])
			wrappers += fmt.Sprintf("%q: %[1]sRow{},\n", m[2])
		}
	}
	p.write("spec/wrappers.go", "package spec\n\n"+tables+"var Wrappers = map[string]any{\n"+wrappers+"}\n")
}

func (p project) goCommand(args ...string) {
	p.Helper()
	cmd := exec.CommandContext(p.Context(), "go", args...)
	cmd.Dir, cmd.Env = p.root, append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		p.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, output)
	}
}
