package group

import (
	"encoding/json"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// All ranks of an attempt have the same runner, so these messages are no stored format.
type messageType int

const (
	// beat only shows that the link is alive.
	beat messageType = iota
	// roster names the Absent ranks. With none, the group is assembled, and Host is rank 0's address.
	roster
	// post carries Data from rank 0 to all others, or from one of them to rank 0.
	post
	// active tells rank 0 that a script has written something.
	active
	// end gives the hub an Ending.
	end
	// stop tells all ranks to stop their scripts. Each answers with stopping.
	stop
	stopping
	// verdict has the Ending that counts.
	verdict
	// bye says that a rank has saved all that it had to.
	bye
	// alone tells rank 0, after a stop, that no more posts will come.
	alone
)

type message struct {
	Type messageType `json:"type"`
	Rank int         `json:"rank,omitempty"`

	Absent []int  `json:"absent,omitempty"`
	Host   string `json:"host,omitempty"`

	Stage Stage           `json:"stage,omitempty"`
	Data  json.RawMessage `json:"data,omitempty"`
	// Last marks the last post between rank 0 and another rank. That one may go, and nothing that befalls it counts.
	Last bool `json:"last,omitempty"`

	Ending Ending `json:"ending,omitzero"`
}

// beats is how many heartbeats in a row may be missed. They are counted and not timed,
// so a pause of the whole process, as by Ctrl-Z, costs only one.
const beats = 10

// wire carries messages over a connection. Sending never blocks.
type wire struct {
	conn   net.Conn
	missed atomic.Int32

	mu       sync.Mutex
	queue    []message
	finished bool
	wake     chan struct{}
}

func newWire(conn net.Conn) *wire { return &wire{conn: conn, wake: make(chan struct{}, 1)} }

func (w *wire) send(m message) { w.change(func() { w.queue = append(w.queue, m) }) }

// finish tells the other side, after all that was sent, that nothing more comes.
func (w *wire) finish() { w.change(func() { w.finished = true }) }

func (w *wire) change(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.finished {
		return
	}
	do()
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// run passes each message to receive, until the other side has finished, or the connection breaks or falls silent.
func (w *wire) run(silence time.Duration, receive func(message)) {
	over := make(chan struct{})
	defer close(over)
	defer w.conn.Close()
	go w.write(over)
	go w.watch(over, silence/beats)
	for decoder := json.NewDecoder(w); ; {
		var m message
		if decoder.Decode(&m) != nil {
			return
		}
		receive(m)
	}
}

// Read counts any bytes as a heartbeat, since one long message may take a while.
func (w *wire) Read(p []byte) (int, error) {
	defer w.missed.Store(0)
	return w.conn.Read(p)
}

func (w *wire) write(over <-chan struct{}) {
	for encoder, finished := json.NewEncoder(w.conn), false; !finished; {
		select {
		case <-w.wake:
		case <-over:
			return
		}
		w.mu.Lock()
		queue := w.queue
		w.queue, finished = nil, w.finished
		w.mu.Unlock()
		for _, m := range queue {
			if encoder.Encode(m) != nil {
				return // The reader finds out too, after it has had all that arrived.
			}
		}
	}
	// To close a socket with unread data would reset it, and the other side could lose our last messages.
	if tcp, ok := w.conn.(*net.TCPConn); ok {
		_ = tcp.CloseWrite()
	} else {
		w.conn.Close()
	}
}

func (w *wire) watch(over <-chan struct{}, interval time.Duration) {
	for w.missed.Add(1) <= beats {
		w.send(message{Type: beat})
		select {
		case <-time.After(interval):
		case <-over:
			return
		}
	}
	w.conn.Close()
}
