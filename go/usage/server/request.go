package server

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // every page names the browser's zone, and a small container has no zone files

	"github.com/runtally/runtally/go/usage/report"
	"github.com/runtally/runtally/spec"
)

// request reads a request's parameters. An empty one counts as not given, unless it is an id.
type request struct {
	*http.Request
	params url.Values
}

func badParam(name, format string, args ...any) error {
	return &report.ParamError{Param: name, Message: fmt.Sprintf(format, args...)}
}

// parseRequest refuses any parameter but the known ones, since a misspelt one
// would give a plausible answer to another question.
func parseRequest(r *http.Request, known ...string) (request, error) {
	params, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return request{}, badParam(unreadableParam(r.URL.RawQuery), "the query cannot be read: %v", err)
	}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		if !slices.Contains(known, name) {
			return request{}, badParam(fmt.Sprintf("%.40s", name), "no such parameter; this path takes %s", cmp.Or(strings.Join(known, ", "), "none"))
		}
		if len(params[name]) > 1 {
			return request{}, badParam(name, "given more than once")
		}
	}
	return request{r, params}, nil
}

func unreadableParam(query string) string {
	for pair := range strings.SplitSeq(query, "&") {
		if _, err := url.ParseQuery(pair); err != nil {
			name, _, _ := strings.Cut(pair, "=")
			return fmt.Sprintf("%.40s", name)
		}
	}
	return ""
}

func (r request) zone() (*time.Location, error) { return report.ParseZone(r.params.Get("tz")) }

// time returns a time parameter. The + of an offset arrives as a space unless it was escaped.
func (r request) time(name string) string {
	return strings.ReplaceAll(strings.TrimSpace(r.params.Get(name)), " ", "+")
}

func (r request) window() (report.Window, error) {
	zone, err := r.zone()
	if err != nil {
		return report.Window{}, err
	}
	return report.ParseWindow(r.time("since"), r.time("until"), time.Now(), zone)
}

// pathID reads the id in the path. A "~" may stand before it, because URLs
// resolve the ids "." and ".." away.
func (r request) pathID() (spec.ID, error) {
	return parseID("id", strings.TrimPrefix(r.PathValue("id"), "~"))
}

func parseID(name, text string) (spec.ID, error) {
	if spec.CleanID(text) != spec.ID(text) {
		return "", badParam(name, "an id is 1 to 128 of A-Z, a-z, 0-9 and ._:-")
	}
	return spec.ID(text), nil
}

func (r request) count(name string, byDefault, most int) (int, error) {
	text := r.params.Get(name)
	if text == "" {
		return byDefault, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > most {
		return 0, badParam(name, "%.40q is not a whole number from 1 to %d", text, most)
	}
	return n, nil
}

func (r request) flag(name string) (bool, error) {
	text := cmp.Or(r.params.Get(name), "false")
	value, err := strconv.ParseBool(text)
	if err != nil {
		return false, badParam(name, "%.40q is neither true nor false", text)
	}
	return value, nil
}
