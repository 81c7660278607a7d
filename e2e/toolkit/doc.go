// Package toolkit tests gen as an outside user meets it: in a module of its
// own, with the generated Go, TypeScript and JSON Schema judging the same payloads.
package toolkit
