package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/runtally/runtally/internal/testenv"
)

const module = "github.com/runtally/runtally"

// outside returns a function that runs a command in an empty folder, where our
// module's URL leads to this repository, and the commit that is checked out.
func outside(t *testing.T) (run func(command ...string) string, dir, commit string) {
	t.Parallel()
	testenv.Program(t, "git")
	head, err := exec.Command("git", "-C", testenv.Root(), "rev-parse", "HEAD").Output()
	if err != nil {
		testenv.Missing(t, "the Git history")
	}
	dir = t.TempDir()
	return func(command ...string) string {
		t.Helper()
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOPRIVATE="+module, "GOBIN="+dir, "RUNTALLY_DATA_DIR="+filepath.Join(dir, "data"),
			"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+testenv.Root()+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module,
			"GIT_ALLOW_PROTOCOL=file")
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", strings.Join(command, " "), err, out)
		}
		return string(out)
	}, dir, strings.TrimSpace(string(head))
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("want %q in:\n%s", want, got)
	}
}

var summary = testenv.Root("spec", "testdata", "run_usage_summary.v1.json")

func storesAndReports(t *testing.T, run func(...string) string, runtally string) {
	t.Helper()
	run(runtally, "ingest", summary)
	expect(t, run(runtally, "usage", "--since", "2026-12-29", "--until", "2027-01-01"), "0.005525")
}

func TestGoInstall(t *testing.T) {
	run, dir, commit := outside(t)
	run("go", "install", module+"/cmd/runtally@"+commit)
	runtally := filepath.Join(dir, "runtally")
	version := strings.TrimSpace(run("go", "list", "-m", "-f", "{{.Version}}", module+"@"+commit))
	expect(t, run(runtally, "--version"), version)
	storesAndReports(t, run, runtally)
}

func TestGoGet(t *testing.T) {
	run, dir, commit := outside(t)
	run("go", "mod", "init", "example.com/app")
	run("go", "get", "-tool", module+"/cmd/gen@"+commit)
	run("go", "tool", "gen", "init")
	run("go", "tool", "gen", "-schema", "schema", "-ts", "ts")
	run("go", "get", module+"/spec@"+commit)
	err := os.WriteFile(filepath.Join(dir, "main.go"), []byte(`package main
		import ("fmt"; "os"; mine "example.com/app/spec"; "`+module+`/spec")
		func main() {
			data, _ := os.ReadFile(os.Args[1])
			ev, _ := spec.Events.Decode(data)
			_, err := mine.Events.Decode(data)
			fmt.Println(ev.(*spec.RunUsageSummary).Cost.NanoUSD, err)
		}`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, run("go", "run", ".", summary), "5524800 unknown_type")
}

func TestArchive(t *testing.T) {
	run, dir, _ := outside(t)
	testenv.Program(t, "shasum")
	run("env", "VERSION=v1.2.3", "DIST="+dir, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH, "sh", testenv.Root("tools", "dist.sh"))
	name := "runtally_v1.2.3_" + runtime.GOOS + "_" + runtime.GOARCH
	run("shasum", "-c", "checksums.txt")
	run("tar", "-xzf", name+".tar.gz")
	expect(t, run(filepath.Join(dir, name, "runtally"), "--version"), "v1.2.3")
	storesAndReports(t, run, filepath.Join(dir, name, "runtally"))
}
