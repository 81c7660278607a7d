package logs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// NotFoundError means that there was nothing to import.
type NotFoundError struct {
	// What names the files that were sought, and Places where.
	What   string
	Places []string
}

func (e *NotFoundError) Error() string {
	return fmt.Sprintf("found no %s in %s", e.What, strings.Join(e.Places, " or "))
}

// logFile is a log as it was when it was found.
type logFile struct {
	path string
	info fs.FileInfo
}

// layout says where a tool keeps its logs.
type layout struct {
	what string
	// variable names the tool's folder. Without it, that is any of homes.
	variable string
	homes    []string
	// folders hold the logs, inside the tool's folder.
	folders []string
	isLog   func(name string) bool
}

// find lists the logs at the path in l's options, or in the tool's own places.
func (at *layout) find(l *ledger) ([]logFile, error) {
	places, err := at.places(l.opts.Path)
	if err != nil {
		return nil, err
	}
	w := walker{isLog: at.isLog, entered: map[string]bool{}}
	for _, place := range places {
		if place, err = filepath.Abs(place); err != nil {
			return nil, err
		}
		w.follow(place, true)
	}
	if len(w.files) == 0 {
		return nil, errors.Join(append(w.failures, &NotFoundError{at.what, places})...)
	}
	l.result.Files, l.result.Unreadable = len(w.files), w.failures
	return w.files, nil
}

func (at *layout) places(given string) ([]string, error) {
	inside := func(dirs ...string) (places []string) {
		for _, dir := range dirs {
			for _, folder := range at.folders {
				places = append(places, filepath.Join(dir, folder))
			}
		}
		return places
	}
	switch {
	case given != "" && slices.ContainsFunc(inside(given), isDir):
		return inside(given), nil
	case given != "":
		return []string{given}, nil
	case os.Getenv(at.variable) != "":
		return inside(os.Getenv(at.variable)), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, fmt.Errorf("%w; give the path of the logs, or set %s", err, at.variable)
	}
	var dirs []string
	for _, dir := range at.homes {
		dirs = append(dirs, filepath.Join(home, dir))
	}
	return inside(dirs...), nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// walker collects logs. Unlike filepath.WalkDir it follows links, which is how
// people move these folders to a larger disk.
type walker struct {
	isLog    func(name string) bool
	entered  map[string]bool
	files    []logFile
	failures []error
}

// follow takes a path that may be a link. A file that was asked for is a log whatever its name.
func (w *walker) follow(path string, askedFor bool) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		w.fail(err)
	case info.IsDir():
		if target, err := filepath.EvalSymlinks(path); err != nil {
			w.fail(err)
		} else {
			w.enter(target)
		}
	case info.Mode().IsRegular() && (askedFor || w.isLog(info.Name())):
		w.files = append(w.files, logFile{path, info})
	}
}

func (w *walker) enter(dir string) {
	if w.entered[dir] {
		return
	}
	w.entered[dir] = true
	entries, err := os.ReadDir(dir)
	w.fail(err)
	for _, entry := range entries {
		if entry.IsDir() {
			w.enter(filepath.Join(dir, entry.Name()))
		} else if entry.Type() == fs.ModeSymlink || w.isLog(entry.Name()) {
			w.follow(filepath.Join(dir, entry.Name()), false)
		}
	}
}

// fail notes an error, unless it only says that something is gone: the tools delete old logs.
func (w *walker) fail(err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		w.failures = append(w.failures, err)
	}
}
