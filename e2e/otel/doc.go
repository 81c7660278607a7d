// Package otel tests what runtally sends over OTLP, as the OpenTelemetry
// Collector's own decoder reads it.
package otel
