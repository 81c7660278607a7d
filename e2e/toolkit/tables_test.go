package toolkit

import (
	"fmt"
	"os"
	"regexp"
	"testing"
)

// TestTables runs gen, sqlc and then the tests of testdata/tables, which has
// awkward tables and three styles of sqlc configuration. The hardest events get
// a table each too.
func TestTables(t *testing.T) {
	p := newProject(t, "hard", "tables")
	p.wrapEvents()
	generate := func() {
		for _, dir := range []string{"queries", "styled", "old"} {
			p.run("", p.binary(genTool), "-sql", dir)
		}
	}
	generate()
	// New columns, in the middle of the struct and one of them a keyword, come by ALTER TABLE.
	p.edit("spec/tables.go", "\tTrue ", "\tLimit *int32\n\tNote *string\n\tTrue ")
	generate()

	p.run("", p.binary(sqlcTool), "generate")
	p.run("", p.binary(sqlcTool), "generate", "-f", "old/sqlc.json")
	p.run("", "go", "test", "./...")
}

// wrapEvents declares a table for each event, on a struct that adds a key to it.
func (p project) wrapEvents() {
	entries, err := os.ReadDir(p.path("spec"))
	p.must(err)
	var tables, wrappers []byte
	for _, entry := range entries {
		for _, m := range regexp.MustCompile(`//gen:event (\w+) v1\ntype (\w+)`).FindAllStringSubmatch(p.read("spec/"+entry.Name()), -1) {
			tables = fmt.Appendf(tables, "//gen:table %s key=key\ntype %sRow struct {\n\tKey string\n\t%[2]s\n}\n\n", m[1], m[2])
			wrappers = fmt.Appendf(wrappers, "%q: %[1]sRow{},\n", m[2])
		}
	}
	p.write("spec/wrappers.go", fmt.Sprintf("package spec\n\n%svar Wrappers = map[string]any{\n%s}\n", tables, wrappers))
}
