package group

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"
)

const (
	dialTimeout = 3 * time.Second
	// The pause between two tries grows with the wait, within these bounds.
	minDialPause = 25 * time.Millisecond
	maxDialPause = time.Second
	// MaxUnreachable is how long rank 0's address may give no answer at all. A pod that is still starting refuses at once.
	MaxUnreachable = 5 * time.Minute
)

// dial connects to rank 0, for however long that takes to start.
func dial(ctx context.Context, c Config) (net.Conn, error) {
	began, reminder := time.Now(), c.newReminder()
	defer reminder.timer.Stop()
	for answered := began; ; {
		address, err := c.Locate(ctx)
		silent := false
		if err == nil {
			var conn net.Conn
			if conn, err = dialOnce(ctx, c, address); err == nil {
				return conn, nil
			}
			netErr, ok := errors.AsType[net.Error](err)
			silent = ok && netErr.Timeout()
		}
		if !silent {
			answered = time.Now()
		} else if time.Since(answered) > MaxUnreachable {
			return nil, fmt.Errorf("rank 0 has not answered at %s for %.0f minutes; a NetworkPolicy must let the pods of a group reach each other",
				address, MaxUnreachable.Minutes())
		}
		select {
		case <-time.After(min(max(time.Since(began)/50, minDialPause), maxDialPause)):
		case <-reminder.timer.C:
			reminder.say(fmt.Sprintf("waiting for rank 0 to start: %v", err))
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func dialOnce(ctx context.Context, c Config, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if err := introduce(conn, c); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}
