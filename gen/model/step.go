package model

// Step is the migration from one version to the next.
type Step struct{}
