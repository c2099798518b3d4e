// Command gendocs writes the reference of the command line to the file that its argument names.
package main

import (
	"log"
	"os"

	"github.com/roiergasias/roiergasias/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: gendocs FILE")
	}
	if err := os.WriteFile(os.Args[1], []byte(cli.Reference()), 0o666); err != nil {
		log.Fatal(err)
	}
}
