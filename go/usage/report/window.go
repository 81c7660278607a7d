package report

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Window is the span [Since, Until). Days are counted in the zone of Until.
type Window struct {
	Since, Until time.Time
}

// ParamError says that a report's parameter is wrong, and what is accepted.
type ParamError struct {
	// Param is since, until, tz or by. [ParseTime] leaves it to its caller.
	Param   string
	Message string
}

// Error names the parameter and the cause.
func (e *ParamError) Error() string {
	if e.Param == "" {
		return e.Message
	}
	return e.Param + ": " + e.Message
}

// ParseWindow reads the two ends of a window in the forms of [ParseTime]. A
// relative since counts back from until. The defaults are 7d and now.
func ParseWindow(since, until string, now time.Time, zone *time.Location) (Window, error) {
	if since == "" {
		since = "7d"
	}
	if until == "" {
		until = "now"
	}
	end, err := parseTime("until", until, now, zone)
	if err != nil {
		return Window{}, err
	}
	start, err := parseTime("since", since, end, zone)
	if err != nil {
		return Window{}, err
	}
	if start.After(end) {
		return Window{}, &ParamError{"since", fmt.Sprintf("%s is after until, %s", start.Format(time.RFC3339), end.Format(time.RFC3339))}
	}
	return Window{Since: start, Until: end}, nil
}

// ParseTime reads "now", Nh or Nd (N times 24 hours) back from now, a date,
// which stands for the start of that day in zone, or an RFC 3339 time.
func ParseTime(text string, now time.Time, zone *time.Location) (time.Time, error) {
	return parseTime("", text, now, zone)
}

func parseTime(param, text string, now time.Time, zone *time.Location) (time.Time, error) {
	t, ok := readTime(strings.TrimSpace(text), now, zone)
	if !ok {
		return time.Time{}, &ParamError{param, fmt.Sprintf(
			"%.40q is not a time; use hours or days back (24h, 7d), a date (2026-12-31) or an RFC 3339 time (2026-12-31T09:00:00Z)", text)}
	}
	t = t.In(zone)
	if _, offset := t.Zone(); offset%60 != 0 && t.Year() < 1980 {
		// RFC 3339 cannot write the offset of a local mean time, so the
		// heading would name another instant.
		t = t.In(time.FixedZone("", offset-offset%60))
	}
	if t.Year() < 0 || t.Year() > 9999 {
		return time.Time{}, &ParamError{param, fmt.Sprintf("%.40q is outside the years 0 to 9999", text)}
	}
	return t, nil
}

func readTime(text string, now time.Time, zone *time.Location) (time.Time, bool) {
	now = now.Truncate(time.Microsecond)
	if text == "now" {
		return now, true
	}
	for unit, seconds := range map[string]int64{"h": 3600, "d": 24 * 3600} {
		if digits, ok := strings.CutSuffix(text, unit); ok {
			n, err := strconv.ParseUint(digits, 10, 32)
			return time.Unix(now.Unix()-int64(n)*seconds, int64(now.Nanosecond())), err == nil
		}
	}
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		return startOfDay(date, zone), true
	}
	t, err := time.Parse(time.RFC3339, strings.ToUpper(text)) // RFC 3339 allows t and z
	return t, err == nil
}

// startOfDay returns the first instant in zone of date, given as a UTC midnight.
// time.Date will not do: where clocks change at midnight, it may skip or repeat.
func startOfDay(date time.Time, zone *time.Location) time.Time {
	t := date.Add(-24 * time.Hour).In(zone)
	for {
		_, offset := t.Zone()
		midnight := date.Add(-time.Duration(offset) * time.Second)
		if !midnight.After(t) {
			return t
		}
		_, change := t.ZoneBounds()
		if change.IsZero() || !change.After(t) || midnight.Before(change) {
			return midnight.In(zone)
		}
		t = change
	}
}

// ParseZone reads an IANA zone name. The empty name is the local zone.
func ParseZone(name string) (*time.Location, error) {
	if name == "" {
		return time.Local, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, &ParamError{"tz", fmt.Sprintf("%.60q is not a known zone; use a name such as UTC or Europe/Paris", name)}
	}
	return zone, nil
}
