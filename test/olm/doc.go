// Package olm installs, scores, upgrades and removes the operator through real OLM.
// Its tests need the build tag olm, and the cluster that `make test-olm` prepares.
package olm
