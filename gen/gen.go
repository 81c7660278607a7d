// Package gen turns a package of Go types for versioned events into JSON
// Schema, TypeScript, Go codecs, SQL and a reference in Markdown.
package gen

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/runtally/runtally/gen/clickhouse"
	"github.com/runtally/runtally/gen/golang"
	"github.com/runtally/runtally/gen/jsonschema"
	"github.com/runtally/runtally/gen/model"
	"github.com/runtally/runtally/gen/sqlite"
	"github.com/runtally/runtally/gen/typescript"
)

// Config names the spec package, and the folder for each output that is wanted.
type Config struct {
	Spec                  string
	Schema, TS, SQL, Docs string
	ClickHouse            string
}

// Generate computes every output in memory. Anything wrong with the spec comes
// back as [model.Problems].
func Generate(cfg Config) (*Output, error) {
	spec, err := model.Load(cfg.Spec)
	if err != nil {
		return nil, err
	}
	if len(spec.Events)+len(spec.Plain)+len(spec.Tables) == 0 {
		return nil, fmt.Errorf("%s declares no event; mark a struct `//gen:event NAME v1`", cfg.Spec)
	}
	out := &Output{files: map[string][]byte{}}
	var problems model.Problems
	for _, target := range []struct {
		dir   string
		print func(*model.Spec) (map[string][]byte, error)
	}{
		{cfg.Spec, printGo},
		{cfg.Schema, jsonschema.Print},
		{cfg.TS, typescript.Print},
		{cfg.SQL, func(spec *model.Spec) (map[string][]byte, error) {
			files, err := sqlite.Print(spec, cfg.SQL)
			out.add("", files)
			return nil, err
		}},
		{cfg.ClickHouse, func(spec *model.Spec) (map[string][]byte, error) { return clickhouse.Print(spec, cfg.ClickHouse) }},
	} {
		if target.dir == "" {
			continue
		}
		files, err := target.print(spec)
		if found, ok := errors.AsType[model.Problems](err); ok {
			problems = append(problems, found...)
		} else if err != nil {
			return nil, err
		}
		out.add(target.dir, files)
		out.dirs = append(out.dirs, filepath.Clean(target.dir))
	}
	return out, problems.Err()
}

func printGo(spec *model.Spec) (map[string][]byte, error) {
	text, err := golang.Print(spec)
	if text == nil {
		return nil, err
	}
	return map[string][]byte{model.GeneratedFile: text}, nil
}
