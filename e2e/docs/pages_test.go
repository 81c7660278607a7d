package docs

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/runtally/runtally/internal/testenv"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func pages() []string {
	return slices.Concat([]string{testenv.Root("README.md")}, must(filepath.Glob(testenv.Root("docs", "*.md"))),
		must(filepath.Glob(testenv.Root("examples", "*", "README.md"))))
}

// block is a fenced sample.
type block struct{ page, text string }

var fence = regexp.MustCompile("(?ms)^```([a-z ]*)\n(.*?)^```$")

// blocks returns the samples in one language, of which there must be some.
func blocks(t *testing.T, language string) (found []block) {
	t.Helper()
	for _, page := range pages() {
		for _, m := range fence.FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
			if m[1] == language {
				found = append(found, block{must(filepath.Rel(testenv.Root(), page)), m[2]})
			}
		}
	}
	if len(found) == 0 {
		t.Fatalf("no %s samples", language)
	}
	return found
}

func run(t *testing.T, dir string, env []string, command ...string) string {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Errorf("%s: %v\n%s", command[len(command)-1], err, out)
	}
	return string(out)
}

var (
	link        = regexp.MustCompile(`\]\(([^)#\s]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func TestLinks(t *testing.T) {
	for _, page := range pages() {
		prose := regexp.MustCompile("`[^`\n]*`").ReplaceAllString(fence.ReplaceAllString(string(must(os.ReadFile(page))), ""), "")
		for _, m := range link.FindAllStringSubmatch(prose, -1) {
			target := page
			if strings.Contains(m[1], "://") {
				continue
			} else if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			text, _ := os.ReadFile(target)
			named := slices.ContainsFunc(heading.FindAllSubmatch(text, -1), func(h [][]byte) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(string(h[1])), ""), " ", "-") == m[2]
			})
			if _, err := os.Stat(target); err != nil || m[2] != "" && !named {
				t.Errorf("%s: %s leads nowhere", filepath.Base(page), m[0])
			}
		}
	}
}
