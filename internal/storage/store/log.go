package store

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Log receives the output of one attempt. In a directory store readers see each
// write at once; in a bucket they see what Flush or Close has sent.
type Log struct {
	// Attempt counts from 1.
	Attempt int

	file  *os.File
	mu    sync.Mutex
	flush func(context.Context) error
}

// NewLog starts the log of a step's next attempt, and so gives it its number.
// A bucket's log waits in spoolDir, or if that is empty in the system's temporary directory.
func (r *Run) NewLog(ctx context.Context, step Step, spoolDir string) (*Log, error) {
	return r.NewLogFrom(ctx, step, 1, spoolDir)
}

// NewLogFrom is NewLog for a caller that knows the least number of the attempt.
func (r *Run) NewLogFrom(ctx context.Context, step Step, least int, spoolDir string) (*Log, error) {
	for attempt := least; ; attempt++ {
		key := r.logKey(step, attempt)
		log, created, err := r.store.startLog(ctx, key, spoolDir)
		if err != nil {
			return nil, r.store.failed("writing", key, err)
		}
		if created {
			flush := log.flush
			log.Attempt = attempt
			log.flush = func(ctx context.Context) error { return r.store.failed("writing", key, flush(ctx)) }
			return log, nil
		}
	}
}

// Write appends to the log. It is safe for concurrent use, also beside Flush.
func (l *Log) Write(p []byte) (int, error) { return l.file.Write(p) }

// Flush makes what was written so far survive the loss of this machine.
// For a bucket it sends the whole log again, if it has grown.
func (l *Log) Flush(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.flush(ctx)
}

// Close flushes and ends the log.
func (l *Log) Close(ctx context.Context) error { return errors.Join(l.Flush(ctx), l.file.Close()) }

// LogInfo describes the log of one attempt.
type LogInfo struct {
	Step    Step
	Attempt int
	Size    int64
}

// Attempts lists the logs of one step, the first attempt first.
func (r *Run) Attempts(ctx context.Context, step Step) ([]LogInfo, error) {
	prefix := r.dir(logsDir) + step.key() + "."
	keys, err := r.store.keys(ctx, prefix)
	var logs []LogInfo
	for _, k := range keys {
		if attempt, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(k.key, prefix), r.logSuffix())); err == nil {
			logs = append(logs, LogInfo{step, attempt, k.size})
		}
	}
	slices.SortFunc(logs, func(a, b LogInfo) int { return a.Attempt - b.Attempt })
	return logs, err
}

// LogSize returns the size of a log so far, or ErrNotFound.
func (r *Run) LogSize(ctx context.Context, step Step, attempt int) (int64, error) {
	key := r.logKey(step, attempt)
	info, err := r.store.stat(ctx, key)
	return info.size, r.store.failed("reading", key, err)
}

// ReadLog reads length bytes of a log from offset on, or with a negative length
// the rest. Past the end there is nothing, so a follower asks again from where it got to.
func (r *Run) ReadLog(ctx context.Context, step Step, attempt int, offset, length int64) (io.ReadCloser, error) {
	key := r.logKey(step, attempt)
	body, err := r.store.open(ctx, key, offset, length)
	if err != nil {
		return nil, r.store.failed("reading", key, err)
	}
	return body, nil
}

// TailOffset returns where the last lines of a log start, reading from its end.
func (r *Run) TailOffset(ctx context.Context, step Step, attempt, lines int) (int64, error) {
	size, err := r.LogSize(ctx, step, attempt)
	if err != nil || lines <= 0 {
		return size, err
	}
	// The last byte belongs to the last line, even if it is a newline.
	for end, chunk := size-1, int64(64<<10); end > 0; end, chunk = end-chunk, min(4*chunk, maxPack) {
		start := max(0, end-chunk)
		body, err := r.ReadLog(ctx, step, attempt, start, end-start)
		if err != nil {
			return 0, err
		}
		data, err := io.ReadAll(body)
		if err := errors.Join(err, body.Close()); err != nil {
			return 0, err
		}
		for i, c := range slices.Backward(data) {
			if c != '\n' {
				continue
			}
			if lines--; lines == 0 {
				return start + int64(i) + 1, nil
			}
		}
	}
	return 0, nil
}

func (r *Run) logKey(step Step, attempt int) string {
	return r.dir(logsDir) + step.key() + "." + strconv.Itoa(attempt) + r.logSuffix()
}
