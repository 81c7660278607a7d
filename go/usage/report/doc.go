// Package report turns aggregated usage into the rows that the runtally
// command, the JSON API and the dashboard show, so that they cannot disagree.
//
// A [Source] does the counting: a local store, or a whole fleet. Everything
// after that (windows, days, rounding, nulls and order) is decided here.
package report
