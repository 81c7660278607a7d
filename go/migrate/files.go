package migrate

import (
	"io"
	"io/fs"
	"strings"
)

// annotatedFS lets a migration be plain SQL: goose wants annotations, and no
// byte order mark before them.
type annotatedFS struct{ fs.FS }

func (a annotatedFS) Open(name string) (fs.File, error) {
	file, err := a.FS.Open(name)
	if err != nil || !strings.HasSuffix(name, ".sql") {
		return file, err
	}
	data, err := io.ReadAll(file)
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	text := strings.TrimPrefix(string(data), "\ufeff")
	if !strings.Contains(text, "+goose") {
		text = "-- +goose Up\n-- +goose StatementBegin\n" + text + "\n;\n-- +goose StatementEnd\n"
	}
	return annotatedFile{file, strings.NewReader(text)}, nil
}

type annotatedFile struct {
	fs.File
	text io.Reader
}

func (f annotatedFile) Read(p []byte) (int, error) { return f.text.Read(p) }
