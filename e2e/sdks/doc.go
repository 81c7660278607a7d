// Package sdks tests recording through the providers' official Go clients,
// against servers on loopback.
package sdks
