// Command roiergasias runs machine-learning pipelines on this machine and on Kubernetes.
package main

import (
	"os"

	"github.com/roiergasias/roiergasias/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args, cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
