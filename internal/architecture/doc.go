// Package architecture holds the test that imports run one way.
package architecture
