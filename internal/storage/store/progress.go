package store

import (
	"sync"
	"time"
)

// Progress receives how many bytes of a transfer are done. Calls come one at a time: at the start, at the end,
// and at most ten a second in between. It is not called if there is nothing to transfer.
type Progress func(done, total int64)

const progressEvery = 100 * time.Millisecond

// meter sums the bytes of parallel transfers. A nil one counts nothing.
type meter struct {
	report Progress
	total  int64

	mu       sync.Mutex
	done     int64
	reported time.Time
}

func newMeter(report Progress, total int64) *meter {
	if report == nil || total == 0 {
		return nil
	}
	report(0, total)
	return &meter{report: report, total: total, reported: time.Now()}
}

func (m *meter) add(n int64) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	// A file that is tried in a second store is counted twice.
	if n = min(n, m.total-m.done); n == 0 {
		return
	}
	if m.done += n; m.done == m.total || time.Since(m.reported) >= progressEvery {
		m.report(m.done, m.total)
		m.reported = time.Now()
	}
}
