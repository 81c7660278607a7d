package model

import "go/token"

// Table is a //gen:table directive with its column plan.
type Table struct {
	Name    string
	Type    *Type
	Pos     token.Position
	Columns []*Column
}

// Column is one column of a Table.
type Column struct {
	Name string
	Type *Type
	// Codec is set for a column that holds JSON: it names the exported
	// event.Codec that the Go printer declares for Type in the spec package.
	Codec string
}

// planTables turns the directives into tables. It runs once every type is built and named.
func planTables(directives []tableDirective, _ *Problems) []*Table {
	_ = directives
	return nil
}

// tableDirective is what follows //gen:table on a struct.
type tableDirective struct {
	Args string
	Type *Type
	Pos  token.Position
}
