package group

import (
	"errors"
	"net"
	"slices"
	"sync"
	"time"
)

// acceptPause follows a failure to accept a connection, as when there are too many open files.
const acceptPause = 100 * time.Millisecond

// hub runs beside rank 0, which is connected to it like any other rank. It passes posts on, and finds the verdict.
type hub struct {
	Config
	listener net.Listener
	// serving counts the open connections of ranks.
	serving sync.WaitGroup

	mu    sync.Mutex
	seats []seat
	// endings are in the order of their arrival, at most one of each kind for a rank.
	endings []Ending
	// echoTimer runs while the only failures are echoes.
	echoTimer                *time.Timer
	stopped, decided, closed bool
}

// seat is what the hub knows of one rank.
type seat struct {
	// wire is nil until the rank has joined.
	wire *wire
	// answered says that the rank has heard of the stop, so that any ending of its own has arrived.
	answered bool
	// gone says that the group needs nothing more from it.
	gone bool
}

func (s seat) present() bool { return s.wire != nil && !s.gone }

// startHub returns the hub and rank 0's connection to it.
func startHub(c Config, listener net.Listener) (*hub, net.Conn) {
	h := &hub{Config: c, listener: listener, seats: make([]seat, c.Size)}
	near, far := net.Pipe()
	h.seat(0, far)
	go h.accept()
	return h, near
}

func (h *hub) accept() {
	for {
		conn, err := h.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(acceptPause)
			continue
		}
		go func() {
			if rank, ok := admit(conn, h.Config); !ok || !h.seat(rank, conn) {
				conn.Close()
			}
		}()
	}
}

// seat serves a rank, unless its place is taken or it comes too late.
func (h *hub) seat(rank int, conn net.Conn) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if rank < 0 || rank >= h.Size || h.seats[rank].wire != nil || h.stopped || h.closed {
		return false
	}
	w := newWire(conn)
	h.seats[rank].wire = w
	h.serving.Go(func() {
		w.run(h.Silence, func(m message) { h.receive(rank, m) })
		h.receive(rank, message{Type: end, Ending: Ending{Kind: Lost}})
		h.receive(rank, message{Type: bye})
	})
	list := message{Type: roster}
	for other, s := range h.seats {
		if s.wire == nil {
			list.Absent = append(list.Absent, other)
		}
	}
	if len(list.Absent) == 0 {
		list.Host, _, _ = net.SplitHostPort(conn.LocalAddr().String())
	}
	h.broadcast(list)
	return true
}

func (h *hub) broadcast(m message) {
	for _, s := range h.seats {
		if s.wire != nil {
			s.wire.send(m)
		}
	}
}

func (h *hub) receive(rank int, m message) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.seats[rank].gone {
		return
	}
	m.Rank, m.Ending.Rank = rank, rank
	switch m.Type {
	case post, active:
		h.pass(m)
	case end:
		h.note(m.Ending)
	case stopping:
		h.seats[rank].answered = true
	case bye:
		h.seats[rank].gone = true
	default:
		return
	}
	h.decide()
	if h.stopped && !slices.ContainsFunc(h.seats[1:], seat.present) {
		h.seats[0].wire.send(message{Type: alone})
	}
	if h.seats[0].gone && !slices.ContainsFunc(h.seats, seat.present) {
		h.close()
	}
}

func (h *hub) pass(m message) {
	if m.Rank > 0 {
		h.seats[0].wire.send(m)
	}
	for rank := 1; rank < h.Size; rank++ {
		s := &h.seats[rank]
		if m.Rank == 0 && s.present() {
			s.wire.send(m)
		}
		if m.Last && (m.Rank == 0 || m.Rank == rank) && s.present() {
			s.gone = true
			s.wire.finish()
		}
	}
}

func (h *hub) note(e Ending) {
	draft := slices.IndexFunc(h.endings, func(was Ending) bool { return was.Rank == e.Rank && was.Draft })
	switch {
	case draft >= 0 && e.Kind.failure():
		e.Kind = h.endings[draft].Kind
		h.endings[draft] = e
	case h.stopped && e.Kind.failure(): // It only follows from the stop.
	default:
		h.endings = append(h.endings, e)
	}
}

// decide stops the ranks after an ending, and gives the verdict once nothing that weighs more can be on its way.
func (h *hub) decide() {
	if len(h.endings) == 0 || h.decided {
		return
	}
	first := h.weightiest()
	if first.Kind == Echo && !h.stopped && h.someoneRuns() {
		// The rank that caused it may still be printing its error.
		if h.echoTimer == nil {
			h.echoTimer = time.AfterFunc(h.Silence*3/beats, h.stopAtLast)
		}
		return
	}
	h.stop()
	unheard := slices.ContainsFunc(h.seats, func(s seat) bool { return s.present() && !s.answered })
	if first.Kind > TimedOut || !unheard && !first.Draft {
		h.decided = true
		h.broadcast(message{Type: verdict, Ending: first})
	}
}

// weightiest returns the earliest ending of the greatest kind.
func (h *hub) weightiest() Ending {
	return slices.MaxFunc(h.endings, func(a, b Ending) int { return int(a.Kind - b.Kind) })
}

func (h *hub) someoneRuns() bool {
	for rank, s := range h.seats {
		if s.present() && !slices.ContainsFunc(h.endings, func(e Ending) bool { return e.Rank == rank }) {
			return true
		}
	}
	return false
}

func (h *hub) stop() {
	if !h.stopped {
		h.stopped = true
		h.broadcast(message{Type: stop, Ending: Ending{Kind: h.weightiest().Kind}})
	}
}

func (h *hub) stopAtLast() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stop()
}

// close lets every rank go.
func (h *hub) close() {
	h.closed = true
	h.listener.Close()
	for _, s := range h.seats {
		if s.wire != nil {
			s.wire.finish()
		}
	}
}

// shutDown closes the hub whoever is left, and waits until the ranks have had its last messages.
func (h *hub) shutDown() {
	h.mu.Lock()
	h.close()
	h.mu.Unlock()
	h.serving.Wait()
}
