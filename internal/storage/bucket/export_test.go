package bucket

// Permanent returns err as Retry does once it has given up.
func Permanent(err error) error { return &finalError{err.Error(), err} }
