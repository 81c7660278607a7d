// Package install tests each way of getting the Go commands and packages, from outside the checkout.
package install
