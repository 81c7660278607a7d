package race

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// CPU times a job by this process's CPU time, garbage collection included, on
// one thread. It suits jobs that never wait.
func CPU(job func() error) func(int) (Cost, error) {
	return func(n int) (Cost, error) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
		return inProcess(n, job, func() time.Duration {
			var usage syscall.Rusage
			_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on a wrong argument
			return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		})
	}
}

// Wall times a job by the clock. It suits jobs that wait for a disk or a server.
func Wall(job func() error) func(int) (Cost, error) {
	origin := time.Now()
	return func(n int) (Cost, error) {
		return inProcess(n, job, func() time.Duration { return time.Since(origin) })
	}
}

func inProcess(n int, job func() error, clock func() time.Duration) (Cost, error) {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	start := clock()
	for range n {
		if err := job(); err != nil {
			return Cost{}, err
		}
	}
	elapsed := clock() - start
	runtime.ReadMemStats(&after)
	return Cost{Time: elapsed, Allocated: int64(after.TotalAlloc - before.TotalAlloc)}, nil
}

// Command times processes by the clock, with their peak memory. The time that
// next takes to set one up does not count.
func Command(next func() (*exec.Cmd, error)) func(int) (Cost, error) {
	return func(n int) (total Cost, _ error) {
		for range n {
			cmd, err := next()
			if err != nil {
				return total, err
			}
			var stderr bytes.Buffer
			cmd.Stderr = &stderr
			start := time.Now()
			if err := cmd.Start(); err != nil {
				return total, err
			}
			peak := watchMemory(cmd.Process.Pid)
			err = cmd.Wait()
			total.Time += time.Since(start)
			total.Peak = max(total.Peak, peak())
			if err != nil {
				return total, fmt.Errorf("%w: %s", err, stderr.Bytes())
			}
		}
		return total, nil
	}
}

// watchMemory follows a process's high-water mark where /proc has one. Its
// rusage would not do: that starts from the size of this process.
func watchMemory(pid int) (stop func() int64) {
	done, result := make(chan struct{}), make(chan int64)
	go func() {
		var peak int64
		for wait := time.Millisecond; ; wait = min(2*wait, 20*time.Millisecond) {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
			if _, line, ok := bytes.Cut(status, []byte("VmHWM:")); ok {
				_, _ = fmt.Sscan(string(line), &peak)
			}
			select {
			case <-done:
				result <- peak << 10
				return
			case <-time.After(wait):
			}
		}
	}()
	return func() int64 {
		close(done)
		return <-result
	}
}
