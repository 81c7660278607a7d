package sqlite

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/runtally/runtally/gen/model"
)

// lock is what the last run of gen knew and the migrations cannot tell: which
// objects were declared, and what each column's values mean.
type lock struct {
	Migration int // the last one at the time
	Objects   []string
	Columns   map[string]*shape // by "table.column"
	Types     map[string]*shape `yaml:",omitempty"` // the structs and unions inside JSON columns
}

func (p *printer) readLock() *lock {
	path := filepath.Join(p.dir, lockFile)
	l := &lock{}
	data, err := os.ReadFile(path)
	if err == nil {
		err = yaml.Unmarshal(data, l)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		p.problems.Add(lineOf(path, 1), "tables-lock", "the lock is damaged: "+strings.Join(strings.Fields(err.Error()), " "),
			"restore it from version control; after a merge, take the side that has shipped")
		return &lock{}
	}
	return l
}

// shapes returns a lock with the shapes of the spec's columns.
func (p *printer) shapes() *lock {
	l := &lock{Columns: map[string]*shape{}, Types: map[string]*shape{}}
	for _, t := range p.tables {
		for _, c := range t.columns {
			l.Columns[t.Name+"."+c.Name] = l.columnShape(c)
		}
	}
	return l
}

func (p *printer) lock(migration int, want *catalog) []byte {
	l := p.shapes()
	l.Migration = migration
	for _, o := range want.objects {
		l.Objects = append(l.Objects, o.name)
	}
	slices.Sort(l.Objects)

	var b strings.Builder
	fmt.Fprintf(&b, "# %s\n# What the stored values mean. gen compares the spec with it, so commit it.\n", model.Notice)
	encoder := yaml.NewEncoder(&b)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(l), encoder.Close()); err != nil {
		panic(err) // a lock holds only strings and numbers
	}
	return []byte(b.String())
}

// checkShapes stops a change that leaves a column's SQL type alone, but after
// which stored values would be refused or misread.
func (p *printer) checkShapes(locked *lock, past *history) {
	now := p.shapes()
	for _, t := range p.tables {
		stored := past.catalog.byName[t.Name]
		for _, c := range t.columns {
			name := t.Name + "." + c.Name
			if stored == nil || locked.Columns[name] == nil || !sameInSQL(stored.columns[c.Name], c) {
				continue
			}
			comparison := shapeComparison{was: locked, now: now, seen: map[[2]string]bool{}}
			comparison.compare(c.Path, locked.Columns[name], now.Columns[name])
			if len(comparison.breaks) == 0 || past.mentions(locked.Migration, c.Name) {
				continue
			}
			p.problems.Add(c.Pos, "migration-needed",
				fmt.Sprintf("the values stored in %s may no longer fit: %s", name, strings.Join(comparison.breaks, "; ")),
				past.cure(t.Name, "convert them (if no row needs it, a comment that names the column will do)",
					fmt.Sprintf("UPDATE %s SET %s = ...;", quote(t.Name), quote(c.Name))))
		}
	}
}

// sameInSQL reports whether a column's definition is unchanged. If not, that is reported instead.
func sameInSQL(stored *storedColumn, c *model.Column) bool {
	return stored != nil && stored.sqlType == formOf(c).sql && stored.notNull != c.Nullable()
}
