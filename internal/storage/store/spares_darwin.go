package store

import "os"

// canReuse is false because macOS cannot tell whether another program has a file open. Its file system clones instead.
const canReuse = false

func isPrivate(*os.File) bool { return false }
