package report

import (
	"context"
	"maps"
	"slices"
	"time"
)

// Step is the length of a timeline's periods, on the clock of the window's zone.
type Step string

// The steps.
const (
	StepHour Step = "hour"
	StepDay  Step = "day"
)

const (
	secondsPerHour = 3600
	secondsPerDay  = 24 * secondsPerHour

	// longestHourly is the longest window that is shown by the hour.
	longestHourly = 72 * time.Hour
	// longestFilled is the longest window whose empty periods are listed.
	longestFilled = 2 * 366 * 24 * time.Hour
)

// TimelineReport is usage over time.
//
//gen:type
type TimelineReport struct {
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
	Step  Step      `json:"step"`
	// Total sums the whole window.
	Total Sums `json:"total"`
	// Points has one item per period, in order. Empty periods are left out
	// only from a window of more than two years.
	Points []Point `json:"points"`
}

// Point is the usage in one period of a timeline.
//
//gen:type
type Point struct {
	// Start is when the hour or day began. The first may be before the window.
	Start time.Time `json:"start"`
	Sums
}

// Timeline reports usage by the hour for a window of up to three days, else by the day.
func Timeline(ctx context.Context, src Source, w Window) (*TimelineReport, error) {
	length, zone := w.Until.Sub(w.Since), w.Until.Location()
	step := StepDay
	if length <= longestHourly {
		step = StepHour
	}
	tallies, all, err := tallyPeriods(ctx, src, w, step)
	if err != nil {
		return nil, err
	}
	if length > 0 && length <= longestFilled {
		for t := w.Since; t.Before(w.Until); t = t.Add(time.Hour) {
			tallies.at(step.period(t, zone))
		}
		tallies.at(step.period(w.Until.Add(-1), zone))
	}
	r := &TimelineReport{Since: w.Since, Until: w.Until, Step: step, Total: all.Sums(), Points: []Point{}}
	for _, period := range tallies.inOrder() {
		r.Points = append(r.Points, Point{Start: step.start(period, zone), Sums: tallies[period].Sums()})
	}
	return r, nil
}

// period numbers the period that holds t: an hour by its start in Unix
// seconds, and a day by its date's midnight in UTC.
func (s Step) period(t time.Time, zone *time.Location) int64 {
	_, offset := t.In(zone).Zone()
	clock := t.Unix() + int64(offset)
	if s == StepHour {
		return t.Unix() - modulo(clock, secondsPerHour)
	}
	return clock - modulo(clock, secondsPerDay)
}

func (s Step) start(period int64, zone *time.Location) time.Time {
	if s == StepHour {
		return time.Unix(period, 0).In(zone)
	}
	return startOfDay(dateOf(period), zone)
}

func dateOf(day int64) time.Time { return time.Unix(day, 0).UTC() }

func modulo(a, b int64) int64 { return (a%b + b) % b }

// periods holds a tally per [Step.period].
type periods map[int64]*Tally

func (p periods) at(period int64) *Tally {
	tally := p[period]
	if tally == nil {
		tally = new(Tally)
		p[period] = tally
	}
	return tally
}

func (p periods) inOrder() []int64 { return slices.Sorted(maps.Keys(p)) }

func tallyPeriods(ctx context.Context, src Source, w Window, step Step) (periods, *Tally, error) {
	tallies, zone := periods{}, w.Until.Location()
	err := src.UsageBySlot(ctx, w, func(start time.Time, calls Tally) {
		tallies.at(step.period(start, zone)).Add(&calls)
	})
	var all Tally
	for _, tally := range tallies {
		all.Add(tally)
	}
	return tallies, &all, err
}
