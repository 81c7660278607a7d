package race

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// Env is what comparisons share.
type Env struct {
	Root    string   // of the repository
	Scratch string   // a folder that lasts for the whole run, for inputs that are slow to make
	Notes   []string // figures that are not times, printed under the table

	cleanups []func()
}

// Cleanup has f run when the current comparison ends.
func (e *Env) Cleanup(f func()) { e.cleanups = append(e.cleanups, f) }

func (e *Env) cleanUp() {
	for _, f := range slices.Backward(e.cleanups) {
		f()
	}
	e.cleanups = nil
}

// TempDir returns a new folder that lasts for the current comparison.
func (e *Env) TempDir() (string, error) {
	dir, err := os.MkdirTemp(e.Scratch, "")
	e.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir, err
}

// Binary builds one of the commands in cmd/, once, and returns its path.
func (e *Env) Binary(name string) (string, error) {
	path := filepath.Join(e.Scratch, name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	build := exec.Command("go", "build", "-o", path, "./cmd/"+name)
	build.Dir, build.Env = e.Root, append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w: %s", name, err, out)
	}
	return path, nil
}
