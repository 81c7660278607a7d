// Package docs holds the README and the manual to the product: their links
// lead somewhere, their commands run, and their code compiles.
package docs
