// Package faults breaks the local cluster while workflows with known results run, and checks that nothing
// is lost. `make test-faults` runs it, and docs/tested.md describes the method.
package faults
