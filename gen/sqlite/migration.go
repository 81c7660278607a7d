package sqlite

import (
	"context"
	"errors"
	"fmt"
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/runtally/runtally/gen/model"
)

// migrate compares what the migrations give with the wanted schema. It adds the
// next migration if only additions separate them, and reports anything else.
func (p *printer) migrate(ctx context.Context, past *history, want *catalog, locked *lock) {
	d := p.diff(past, want, locked)
	if len(d.statements) == 0 || len(p.problems) > 0 {
		return
	}
	text := "-- Written by runtally gen. Once it has shipped, do not change it.\n\n-- +goose Up\n" + strings.Join(d.statements, "\n")
	name := "add_" + d.added[0]
	if len(d.added) > 1 {
		name += "_and_more"
	}
	file := sqlFile{path: past.next(name), text: text}

	// The proof covers the new file too.
	_, err := past.db.ExecContext(ctx, text)
	if err == nil {
		past.catalog, err = readCatalog(ctx, past.db)
	}
	if err == nil && len(p.diff(past, want, locked).statements) > 0 {
		err = errIncomplete
	}
	if err != nil {
		p.problems.Add(d.firstPos, "migration-needed", "the additions to the schema cannot be made as they stand: "+err.Error(),
			past.cure("schema", "make them", "-- create the new table, copy the rows, drop the old one and rename"))
	}
	past.migrations = append(past.migrations, migration{sqlFile: file, number: past.latest() + 1})
	p.files[file.path] = []byte(text)
}

var errIncomplete = errors.New("they do not give the schema")

// differ finds the statements that take the past to the wanted schema.
type differ struct {
	*printer
	past       *history
	statements []string
	added      []string // what they add, to name the file by
	firstPos   token.Position
}

func (p *printer) diff(past *history, want *catalog, locked *lock) *differ {
	d := &differ{printer: p, past: past}
	for _, o := range want.objects {
		switch have := past.catalog.byName[o.name]; {
		case have == nil:
			d.add(o.pos, o.name, o.sql)
		case have.kind == "table" && o.kind == "table":
			d.table(have, o)
		case !sameSQL(have.sql, o.sql):
			d.stop(o.pos, o.table, fmt.Sprintf("%s %s differs from the one that the migrations give", o.kind, o.name),
				"replace it", have.drop()+"\n"+statement(o.sql))
		}
	}
	// What was never declared belongs to hand-written migrations, and may stay.
	for _, name := range locked.Objects {
		if have := past.catalog.byName[name]; have != nil && want.byName[name] == nil {
			d.undeclared(have, want)
		}
	}
	return d
}

func (d *differ) undeclared(o *object, want *catalog) {
	example := o.drop()
	pos := lineOf(d.past.migrations[len(d.past.migrations)-1].path, 1)
	if owner := want.byName[o.table]; owner != nil {
		pos = owner.pos
	} else if o.table != o.name {
		return // it goes with its table
	}
	if o.kind == "table" {
		example = fmt.Sprintf("ALTER TABLE %s RENAME TO new_name; -- or %s", quote(o.name), example)
		for _, index := range d.past.catalog.objects {
			if index.table == o.name && index.kind == "index" {
				example = index.drop() + "\n" + example
			}
		}
	}
	d.stop(pos, o.table, fmt.Sprintf("%s %s is no longer declared, but the migrations create it", o.kind, o.name), "say what becomes of it", example)
}

func (o *object) drop() string { return "DROP " + strings.ToUpper(o.kind) + " " + quote(o.name) + ";" }

func (d *differ) add(pos token.Position, name, sql string) {
	if len(d.added) == 0 {
		d.firstPos = pos
	}
	d.added = append(d.added, strings.Join(strings.FieldsFunc(name, notInFileName), "_"))
	d.statements = append(d.statements, statement(sql))
}

func notInFileName(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }

func (d *differ) stop(pos token.Position, table, cause, purpose, example string) {
	d.problems.Add(pos, "migration-needed", cause, d.past.cure(table, purpose, example))
}

// statement ends sql, and marks it for goose if it has semicolons of its own.
func statement(sql string) string {
	if strings.Contains(sql[strings.LastIndex(sql, "\n")+1:], "--") {
		sql += "\n"
	}
	if strings.Contains(sql, ";") {
		return "-- +goose StatementBegin\n" + sql + ";\n-- +goose StatementEnd\n"
	}
	return sql + ";\n"
}

func (d *differ) table(have, want *object) {
	if have.options != want.options {
		d.rebuild(want.pos, have, want, fmt.Sprintf("table %s changes from %s to %s", want.name, have.options, want.options))
	}
	for _, c := range inOrder(want.columns) {
		switch old := have.columns[c.name]; {
		case old == nil:
			d.newColumn(have, want, c)
		case old.String() != c.String():
			d.rebuild(want.columnPos(c.name), have, want, fmt.Sprintf("column %s.%s changes from %s to %s", want.name, c.name, old, c))
		}
	}
	for _, old := range inOrder(have.columns) {
		if want.columns[old.name] != nil {
			continue
		}
		example := fmt.Sprintf("ALTER TABLE %s DROP COLUMN %s;", quote(want.name), quote(old.name))
		if renamed := likelyRename(old, have, want); renamed != nil {
			example = fmt.Sprintf("ALTER TABLE %s RENAME COLUMN %s TO %s; -- or DROP COLUMN %[2]s", quote(want.name), quote(old.name), quote(renamed.name))
		}
		d.stop(want.pos, want.name, fmt.Sprintf("column %s.%s is no longer declared, and a rename looks like a drop", want.name, old.name),
			"say what becomes of it", example)
	}
	if want.generated == nil && len(d.problems) == 0 {
		d.constraints(have, want)
	}
}

func inOrder(columns map[string]*storedColumn) []*storedColumn {
	return slices.SortedFunc(maps.Values(columns), func(a, b *storedColumn) int { return a.position - b.position })
}

func likelyRename(old *storedColumn, have, want *object) *storedColumn {
	for _, c := range inOrder(want.columns) {
		if have.columns[c.name] == nil && c.String() == old.String() {
			return c
		}
	}
	return nil
}

// planned returns the plan of a column, or nil if the table is hand-written.
func (o *object) planned(name string) *model.Column {
	if o.generated == nil {
		return nil
	}
	return o.generated.columns[o.columns[name].position]
}

func (o *object) columnPos(name string) token.Position {
	if c := o.planned(name); c != nil {
		return c.Pos
	}
	return o.pos
}

func (d *differ) newColumn(have, want *object, c *storedColumn) {
	pos, planned := want.columnPos(c.name), want.planned(c.name)
	alter := "ALTER TABLE " + quote(want.name)
	add := alter + " ADD COLUMN " + definitions(want.sql)[c.position]
	cause := fmt.Sprintf("column %s.%s is new and required, so existing rows have no value for it", want.name, c.name)
	const purpose = "give them one (or make the field a pointer)"
	switch {
	case c.keyPosition > 0:
		d.rebuild(pos, have, want, fmt.Sprintf("column %s.%s is new, and in the key", want.name, c.name))
	case c.notNull && planned != nil:
		d.stop(pos, want.name, cause, purpose, add+" DEFAULT "+formOf(planned).zero+";")
	case c.notNull:
		d.stop(pos, want.name, cause, "give them one", add+";")
	case planned != nil && requiredInStoredStruct(planned, have):
		d.stop(pos, want.name, cause, purpose, fmt.Sprintf("%s;\nUPDATE %s SET %s = %s WHERE ...;", add, quote(want.name), quote(c.name), formOf(planned).zero))
	case keywords[c.name] && d.config.readsMigrations:
		// sqlc takes the quotes for part of the name in ADD COLUMN, but not in RENAME COLUMN.
		d.add(pos, want.name+"_"+c.name, strings.Replace(add, "COLUMN "+quote(c.name), "COLUMN new_column__", 1))
		d.statements = append(d.statements, statement(alter+" RENAME COLUMN new_column__ TO "+quote(c.name)))
	default:
		d.add(pos, want.name+"_"+c.name, add)
	}
}

// requiredInStoredStruct reports whether c is nullable only because the struct
// around it is, and existing rows may hold that struct.
func requiredInStoredStruct(c *model.Column, have *object) bool {
	var isStored func(*model.Slot) bool
	isStored = func(s *model.Slot) bool {
		return s.Column != nil && have.columns[s.Column.Name] != nil || slices.ContainsFunc(s.Parts, isStored)
	}
	return !c.Optional && isStored(c.Within[len(c.Within)-1])
}

// constraints compares a hand-written table by its text, since SQLite has no
// other account of a CHECK.
func (d *differ) constraints(have, want *object) {
	wanted := slices.DeleteFunc(definitions(want.sql), func(definition string) bool {
		name := tokenize(definition)[0]
		return want.columns[name] != nil && have.columns[name] == nil
	})
	stored := definitions(have.sql)
	for _, definition := range slices.Concat(wanted, stored) {
		same := func(other string) bool { return sameSQL(definition, other) }
		if !slices.ContainsFunc(wanted, same) || !slices.ContainsFunc(stored, same) {
			d.rebuild(want.pos, have, want, fmt.Sprintf("table %s and its migrations disagree on `%s`", want.name, definition))
			return
		}
	}
}

// rebuild reports a change that ALTER TABLE cannot make.
func (d *differ) rebuild(pos token.Position, have, want *object, cause string) {
	var kept []string
	for _, c := range inOrder(want.columns) {
		if have.columns[c.name] != nil {
			kept = append(kept, quote(c.name))
		}
	}
	rename := "ALTER TABLE rebuilt RENAME TO " + quote(want.name) + ";"
	if slices.ContainsFunc(d.past.catalog.objects, func(o *object) bool { return o.kind == "view" || o.kind == "trigger" }) {
		// SQLite would refuse the rename for the sake of views and triggers on the dropped table.
		rename = "PRAGMA legacy_alter_table = ON;\n" + rename + "\nPRAGMA legacy_alter_table = OFF;"
	}
	d.stop(pos, want.name, cause, "rebuild the table", fmt.Sprintf(
		"CREATE TABLE rebuilt %s;\nINSERT INTO rebuilt (%s)\nSELECT %[2]s FROM %s;\nDROP TABLE %[3]s;\n%s",
		want.sql[max(strings.Index(want.sql, "("), 0):], strings.Join(kept, ", "), quote(want.name), rename))
}
