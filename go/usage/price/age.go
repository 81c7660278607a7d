package price

import (
	"time"

	"github.com/runtally/runtally/spec"
)

// The ages, in days, past which prices deserve a notice and a warning.
const (
	AgeingDays = 30
	StaleDays  = 90
)

// Age returns how many whole days old a price list is, and whether it has a date.
func Age(s spec.PriceSnapshot, now time.Time) (days int, dated bool) {
	if s.CapturedAt == nil {
		return 0, false
	}
	return max(0, int(now.Sub(*s.CapturedAt)/(24*time.Hour))), true
}
