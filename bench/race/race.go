// Package race times runtally beside its peers. The contenders of one
// comparison take turns, round after round, so that noise falls on all alike.
package race

import (
	"cmp"
	"fmt"
	"time"
)

// Comparison is one job, done by runtally and by its peers.
type Comparison struct {
	Feature string // "decode"
	Via     string // "Go", "TypeScript", "CLI" or "HTTP"
	Input   string // "summary of 4 calls"
	Rounds  int    // 0 means 9; lower it for jobs that take seconds
	// Prepare returns the contenders, ours first. It runs only if the
	// comparison was asked for. [Skip] says that something is not installed.
	Prepare func(env *Env) ([]Contender, error)
}

// Contender is one way of doing the job.
type Contender struct {
	Name string
	// Target is how many times faster than this peer runtally should be; 0 for none.
	Target float64
	// Run does the job n times. [CPU], [Wall] and [Command] make one.
	Run func(n int) (Cost, error)
}

// Cost is what doing a job took.
type Cost struct {
	Time      time.Duration
	Allocated int64 // bytes; 0 if not measured
	Peak      int64 // resident bytes of a process; 0 if not measured
}

// Result is a contender's best round, for one job.
type Result struct {
	Contender
	Nanoseconds float64
	Allocated   int64
	Peak        int64
}

// Skip is the error of a comparison that cannot run on this machine.
type Skip string

func (s Skip) Error() string { return "skipped: " + string(s) }

const roundTime = 40 * time.Millisecond

// Run prepares and times the comparison.
func (c Comparison) Run(env *Env) ([]Result, error) {
	defer env.cleanUp()
	contenders, err := c.Prepare(env)
	if err != nil {
		return nil, err
	}
	results := make([]Result, len(contenders))
	repeats := make([]int, len(contenders))
	for range cmp.Or(c.Rounds, 9) {
		for i, contender := range contenders {
			n := max(repeats[i], 1)
			cost, err := contender.Run(n)
			// A round that is too short to time well only warms up.
			for ; err == nil && repeats[i] == 0 && cost.Time < roundTime; cost, err = contender.Run(n) {
				n = int(float64(n)*min(20, 1.5*float64(roundTime)/float64(cost.Time+1))) + 1
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", contender.Name, err)
			}
			best := &results[i]
			if each := float64(cost.Time) / float64(n); repeats[i] == 0 || each < best.Nanoseconds {
				*best = Result{contender, each, cost.Allocated / int64(n), best.Peak}
			}
			repeats[i], best.Peak = n, max(best.Peak, cost.Peak)
		}
	}
	return results, nil
}
