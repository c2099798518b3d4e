package main

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestDNSIsAskedForTheLeaderOnlyIfTheOperatorDoesNotTell(t *testing.T) {
	file, asked := filepath.Join(t.TempDir(), "leader"), 0
	lookUp := func(context.Context, string) ([]string, error) { asked++; return []string{"192.0.2.1"}, nil }
	address, err := newLocator(file, "leader", lookUp).locate(t.Context())
	testkit.Must(t, err)
	testkit.Equal(t, "192.0.2.1:29499", address)

	testkit.Must(t, os.WriteFile(file, nil, 0o600))
	l := newLocator(file, "leader", lookUp)
	_, err = l.locate(t.Context())
	testkit.Equal(t, true, err != nil)
	testkit.Must(t, os.WriteFile(file, []byte("2001:db8::1"), 0o600))
	address, err = l.locate(t.Context())
	testkit.Must(t, err)
	testkit.Equal(t, "[2001:db8::1]:29499", address)
	testkit.Equal(t, 1, asked)
}
