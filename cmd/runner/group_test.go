package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestTheLeaderIsFoundByDNSOrByTheAnnotation(t *testing.T) {
	file := filepath.Join(t.TempDir(), "leader")
	l := &locator{file: file, lookUp: func(context.Context, string) ([]string, error) { return []string{"192.0.2.1"}, nil }}
	address, err := l.locate(t.Context())
	testkit.Must(t, err)
	testkit.Equal(t, "192.0.2.1:29499", address)

	testkit.Must(t, os.WriteFile(file, []byte("2001:db8::1"), 0o600))
	address, err = l.locate(t.Context())
	testkit.Must(t, err)
	testkit.Equal(t, "[2001:db8::1]:29499", address)
}

func TestOnlyLowRanksAskDNSOftenAndOnlyAtFirst(t *testing.T) {
	for rank, want := range map[int]int{1: 67, 10: 13, 255: 10} {
		synctest.Test(t, func(t *testing.T) {
			asked := 0
			l := &locator{rank: rank, began: time.Now(), lookUp: func(context.Context, string) ([]string, error) { asked++; return nil, nil }}
			for ; time.Since(l.began) < 9*time.Second+eagerPause; time.Sleep(eagerPause) {
				_, err := l.locate(t.Context())
				testkit.Equal(t, true, errors.Is(err, errNoAddress))
			}
			testkit.Equal(t, want, asked)
		})
	}
}
