//go:build unix

package store_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/runtally/runtally/go/usage/report"
	"github.com/runtally/runtally/go/usage/store"
)

const runsPerWriter = 600

// TestMain turns the test binary into a writer process when it is asked to be one.
func TestMain(m *testing.M) {
	if os.Getenv("STORE_TEST_WRITER") == "" {
		m.Run()
		return
	}
	if err := actAsWriter(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// actAsWriter stores runs in small batches, and prints how many were acknowledged.
func actAsWriter(path, prefix, maxFileSize string) error {
	if size := must(strconv.ParseUint(maxFileSize, 10, 32)); size > 0 {
		signal.Ignore(syscall.SIGXFSZ)
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: size}); err != nil {
			return err
		}
	}
	ctx, acknowledged := context.Background(), 0
	fmt.Println(acknowledged)
	s, err := store.Create(ctx, path)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(numberedRuns(prefix, runsPerWriter), 20) {
		result, err := s.Ingest(ctx, bytes.NewReader(jsonLines(batch...)), store.IngestOptions{})
		acknowledged += result.Stored + result.Unchanged
		fmt.Println(acknowledged)
		if err != nil {
			return err
		}
	}
	return s.Close()
}

func writerProcess(t *testing.T, path, prefix string, maxFileSize int) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), must(os.Executable()), path, prefix, strconv.Itoa(maxFileSize))
	cmd.Env = append(os.Environ(), "STORE_TEST_WRITER=1")
	return cmd
}

// wantSound checks that the store holds whole runs, at least the acknowledged
// ones, that its rollups agree with its rows, and that a rerun completes it.
func wantSound(t *testing.T, path string, acknowledged int) {
	t.Helper()
	s := storeAt(t, path)
	wantSame(t, "integrity", queryInt(t, s, "SELECT integrity_check = 'ok' FROM pragma_integrity_check"), 1)
	all, stored := numberedRuns("run", runsPerWriter), int(queryInt(t, s, "SELECT count(*) FROM runs"))
	if stored < acknowledged {
		t.Fatalf("%d runs were acknowledged, and %d are there", acknowledged, stored)
	}
	reference := newStore(t)
	write(t, reference, store.Options{}, all[:stored]...)
	wantSameStores(t, s, reference)

	wantSame(t, "rerun", write(t, s, store.Options{}, all...), store.Result{Stored: len(all) - stored, Unchanged: stored})
	wantSame(t, "calls", sums(t, s).CallCount, 2*len(all))
}

func TestFourWritersAndAReaderFromTheFirstOpen(t *testing.T) {
	for range 3 {
		path := filepath.Join(t.TempDir(), "db")
		var writers sync.WaitGroup
		// Two of them write the same runs.
		for _, prefix := range []string{"a", "b", "c", "c"} {
			writers.Go(func() {
				if out, err := writerProcess(t, path, prefix, 0).CombinedOutput(); err != nil {
					t.Errorf("%v: %s", err, out)
				}
			})
		}
		finished := make(chan struct{})
		go func() { writers.Wait(); close(finished) }()
		calls := readUntil(t, path, finished)
		<-finished
		wantSame(t, "calls", calls, 3*2*runsPerWriter)
	}
}

// readUntil opens the store and reports again and again, as a user of the CLI would.
func readUntil(t *testing.T, path string, finished chan struct{}) (calls int64) {
	t.Helper()
	for last := false; !last; {
		select {
		case <-finished:
			last = true
		case <-time.After(time.Millisecond):
		}
		s, err := store.Open(t.Context(), path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		succeed(t, err)
		r := must(report.Usage(t.Context(), s, report.ByAgent, allTime))
		if runs := r.Total.(report.AgentRow).RunCount; r.Sums.CallCount != 2*runs || r.Sums.CallCount < calls {
			t.Errorf("saw %d calls of %d runs, after %d calls", r.Sums.CallCount, runs, calls)
		}
		calls = r.Sums.CallCount
		succeed(t, s.Close())
	}
	return calls
}

func TestAKilledWriterLosesNothingAcknowledged(t *testing.T) {
	random, interrupted := rand.New(rand.NewPCG(1, 1)), 0
	for round := range 12 {
		path := filepath.Join(t.TempDir(), "db")
		cmd := writerProcess(t, path, "run", 0)
		lines := bufio.NewScanner(must(cmd.StdoutPipe()))
		succeed(t, cmd.Start())
		// The first rounds strike while the file is being made.
		target, acknowledged := max(round-3, 0)*60, 0
		for killed := false; lines.Scan(); {
			if acknowledged = must(strconv.Atoi(lines.Text())); acknowledged >= target && !killed {
				time.Sleep(time.Duration(random.IntN(8000)) * time.Microsecond)
				killed = cmd.Process.Kill() == nil
			}
		}
		if cmd.Wait() != nil {
			interrupted++
		}
		wantSound(t, path, acknowledged)
	}
	if interrupted == 0 {
		t.Error("every writer finished before it was killed")
	}
}

// The operating system refuses the writes, as it does on a full disk: to the
// new file, to the log's index, and to the log at several depths.
func TestAWriterOutOfSpaceLosesNothingAcknowledged(t *testing.T) {
	for _, size := range []int{2 << 10, 20 << 10, 200 << 10, 500 << 10, 1100 << 10} {
		path := filepath.Join(t.TempDir(), "db")
		out, err := writerProcess(t, path, "run", size).Output()
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || !strings.Contains(string(exit.Stderr), "disk") {
			t.Fatalf("with room for %d bytes: %v", size, err)
		}
		counts := strings.Fields(string(out))
		wantSound(t, path, must(strconv.Atoi(counts[len(counts)-1])))
	}
}

// A page limit gives SQLITE_FULL itself, and can be lifted while the store is open.
func TestAFullStoreGoesOnOnceThereIsRoom(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	host := openSQL(t, path, "PRAGMA journal_mode = WAL")
	host.SetMaxOpenConns(1)
	s, all := must(store.Attach(t.Context(), host)), numberedRuns("run", runsPerWriter)
	write(t, s, store.Options{}, all[:50]...)

	queryInt(t, s, "PRAGMA max_page_count = 60")
	result, err := s.Ingest(t.Context(), bytes.NewReader(jsonLines(all[50:]...)), store.IngestOptions{})
	if err == nil || !strings.Contains(err.Error(), "disk is full") {
		t.Fatalf("got %v", err)
	}
	wantSame(t, "calls", sums(t, s).CallCount, 2*(50+result.Stored))

	queryInt(t, s, "PRAGMA max_page_count = 100000")
	write(t, s, store.Options{}, all[:300]...)
	wantSound(t, path, 300)
}
