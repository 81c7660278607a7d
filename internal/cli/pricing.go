package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/runtally/runtally/go/usage/price"
	"github.com/runtally/runtally/go/usage/price/bundled"
	"github.com/runtally/runtally/spec"
)

// The sources of prices that are not files.
const (
	pricesBundled = "bundled"
	pricesNone    = "none"
)

// prices loads the prices in effect.
func (a *app) prices() (*price.Table, error) {
	sources, origin, err := a.priceSources()
	if err != nil {
		return nil, err
	}
	var tables []*price.Table
	for _, source := range sources {
		switch source {
		case pricesNone:
		case pricesBundled:
			tables = append(tables, bundled.Table())
		default:
			table, err := price.Load(expandHome(source))
			if err != nil {
				return nil, fmt.Errorf("prices from %s: %w", origin, err)
			}
			for _, warning := range table.Warnings() {
				a.notef("warning: %s: %s", source, warning)
			}
			tables = append(tables, table)
		}
	}
	return price.Chain(tables...), nil
}

// priceSources returns the sources from the first setting that names any, and that setting.
func (a *app) priceSources() (sources []string, origin string, err error) {
	if slices.Contains(a.pricingFlag, "") {
		return nil, "", usagef("--pricing is empty; give a file, bundled or none")
	}
	if len(a.pricingFlag) > 0 {
		return a.pricingFlag, "--pricing", nil
	}
	const variable = "RUNTALLY_PRICING_PATH"
	if sources = slices.DeleteFunc(filepath.SplitList(os.Getenv(variable)), func(s string) bool { return s == "" }); len(sources) > 0 {
		return sources, variable, nil
	}
	if dir, err := a.dataDir(); err == nil { // without a home there is no config, which is no fault
		origin = filepath.Join(dir, configName)
		c, err := a.readConfig(origin)
		if err != nil {
			return nil, "", err
		}
		for _, source := range c.Pricing.Path {
			if source = expandHome(source); source != pricesBundled && source != pricesNone && !filepath.IsAbs(source) {
				source = filepath.Join(dir, source)
			}
			sources = append(sources, source)
		}
	}
	if len(sources) == 0 {
		sources = []string{pricesBundled}
	}
	return sources, origin, nil
}

// noteOldPrices says so if the oldest of the snapshots is getting old.
func (a *app) noteOldPrices(snapshots []spec.PriceSnapshot) {
	if note := oldPricesNote(snapshots, time.Now()); note != "" {
		a.notef("%s", note)
	}
}

func oldPricesNote(snapshots []spec.PriceSnapshot, now time.Time) string {
	var oldest spec.PriceSnapshot
	days := 0
	for _, s := range snapshots {
		if age, _ := price.Age(s, now); age > days {
			oldest, days = s, age
		}
	}
	cure := "update the price file"
	if oldest.Source == pricesBundled {
		cure = "upgrade runtally or give --pricing FILE"
	}
	switch {
	case days > price.StaleDays:
		return fmt.Sprintf("warning: %s prices are stale at %d days old, so costs may be wrong; %s", oldest.Source, days, cure)
	case days > price.AgeingDays:
		return fmt.Sprintf("note: %s prices are %d days old; %s", oldest.Source, days, cure)
	}
	return ""
}

func describeSnapshot(s spec.PriceSnapshot) string {
	if s.CapturedAt == nil {
		return fmt.Sprintf("%s %s", s.Source, s.Version)
	}
	return fmt.Sprintf("%s %s (%s)", s.Source, s.Version, s.CapturedAt.UTC().Format(time.DateOnly))
}

func describeSnapshots(snapshots []spec.PriceSnapshot) string {
	names := make([]string, len(snapshots))
	for i, s := range snapshots {
		names[i] = describeSnapshot(s)
	}
	return strings.Join(names, ", ")
}

// describeFilled says how many null costs were filled in, and from which prices.
func describeFilled(filled int, from []spec.PriceSnapshot) string {
	return fmt.Sprintf("Filled %s%s.", count(filled, "cost"), describeOrigin(from))
}

func describeOrigin(snapshots []spec.PriceSnapshot) string {
	if len(snapshots) == 0 {
		return ""
	}
	return " from " + describeSnapshots(snapshots)
}
