// Package group links the runners of a step with replicas. It lets them meet, pass messages between rank 0 and the
// others, stop together, and agree on why they stopped. It knows nothing of steps or files.
package group

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// DefaultSilence is how long a link may be silent before it counts as lost.
const DefaultSilence = 10 * time.Second

// ErrStopped is the cause of a bound context that ends because the group stops. The verdict says why.
var ErrStopped = errors.New("its group was stopped")

// Config says how one rank finds the others.
type Config struct {
	Rank, Size int
	// Key is what the ranks of one attempt share.
	Key string
	// Listen gives rank 0 its port, and Locate gives the others its address. An error from Locate means not yet.
	Listen func(context.Context) (net.Listener, error)
	Locate func(context.Context) (string, error)
	// Silence replaces DefaultSilence. The link's other times are fractions of it.
	Silence time.Duration
	// Waiting, if set, is told now and then what a long wait is for.
	Waiting func(text string)
}

// Stage names a kind of post. A rank sends at most one post of each.
type Stage string

// Link is one rank's end of the link.
type Link struct {
	Config
	wire *wire
	hub  *hub
	// interrupted ends when the rank itself is told to stop.
	interrupted context.Context
	activity    atomic.Int64

	// stopped ends when scripts must stop, and hurry is closed when those that are left must be killed.
	stopped    context.Context
	setStopped context.CancelFunc
	hurry      chan struct{}
	// over is closed when the connection has ended.
	over chan struct{}

	mu sync.Mutex
	// changed is closed and replaced whenever one of the fields below changes.
	changed chan struct{}
	roster  *message
	posts   map[Stage]map[int]json.RawMessage
	verdict *Ending
	// released says that the group needs nothing more from this rank.
	released bool
	// alone says that the group has stopped, and all ranks but 0 are done.
	alone bool
}

// Connect links a rank to its group. When ctx ends, the rank counts as interrupted. The caller must call Close.
func Connect(ctx context.Context, c Config) (*Link, error) {
	c.Silence = cmp.Or(c.Silence, DefaultSilence)
	l := &Link{
		Config: c, interrupted: ctx, posts: map[Stage]map[int]json.RawMessage{},
		hurry: make(chan struct{}), over: make(chan struct{}), changed: make(chan struct{}),
	}
	var conn net.Conn
	var err error
	if c.Rank > 0 {
		conn, err = dial(ctx, c)
	} else if listener, listenErr := c.Listen(ctx); listenErr != nil {
		err = listenErr
	} else {
		l.hub, conn = startHub(c, listener)
	}
	if err != nil {
		return nil, err
	}
	l.wire = newWire(conn)
	l.stopped, l.setStopped = context.WithCancel(context.Background())
	go func() {
		defer close(l.over)
		l.wire.run(c.Silence, l.receive)
		l.receive(message{Type: verdict, Ending: Ending{Kind: Lost}})
	}()
	return l, nil
}

func (l *Link) receive(m message) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch m.Type {
	case roster:
		l.roster = &m
	case post:
		if l.posts[m.Stage] == nil {
			l.posts[m.Stage] = map[int]json.RawMessage{}
		}
		l.posts[m.Stage][m.Rank], l.released = m.Data, l.released || m.Last && m.Rank == 0
	case stop:
		if l.interrupted.Err() != nil {
			l.End(Ending{Kind: Interrupted})
		}
		l.wire.send(message{Type: stopping})
		l.stop(m.Ending.Kind)
	case verdict:
		l.verdict = cmp.Or(l.verdict, &m.Ending)
		l.stop(m.Ending.Kind)
	case alone:
		l.alone = true
	case active:
		l.activity.Add(1)
		return
	default:
		return
	}
	close(l.changed)
	l.changed = make(chan struct{})
}

func (l *Link) stop(why Kind) {
	if l.released || l.stopped.Err() != nil {
		return
	}
	l.setStopped()
	if why.failure() || why == Lost {
		time.AfterFunc(l.Silence/2, func() { close(l.hurry) })
	}
}

// Bind returns a context that also ends when the group stops.
func (l *Link) Bind(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	unbind := context.AfterFunc(l.stopped, func() { cancel(ErrStopped) })
	return ctx, func() { unbind(); cancel(nil) }
}

// Hurry is closed soon after a stop for a failure or a lost rank. A script that is still there must then be killed.
// After other stops, scripts keep their usual grace period.
func (l *Link) Hurry() <-chan struct{} { return l.hurry }

// wait returns once missing, which is called under the lock, names no rank.
func (l *Link) wait(ctx context.Context, purpose string, missing func() []int) error {
	reminder := l.newReminder()
	defer reminder.timer.Stop()
	for {
		l.mu.Lock()
		ranks, changed, stopped := missing(), l.changed, l.stopped.Err() != nil
		l.mu.Unlock()
		if stopped {
			return ErrStopped
		} else if len(ranks) == 0 {
			return nil
		}
		select {
		case <-changed:
		case <-reminder.timer.C:
			reminder.say(fmt.Sprintf("waiting for %s to %s", NameRanks(ranks), purpose))
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Assemble waits until all ranks have connected. It returns the IP address at which they have reached rank 0.
func (l *Link) Assemble(ctx context.Context) (host string, err error) {
	err = l.wait(ctx, "start", func() []int {
		if l.roster == nil {
			return []int{0}
		}
		host = l.roster.Host
		return l.roster.Absent
	})
	return host, err
}

// Post sends plain data from rank 0 to all the others, or from one of them to rank 0.
func (l *Link) Post(stage Stage, data any) { l.wire.send(newPost(stage, data)) }

// PostLast is Post for the last that passes between them. From then on, the other rank may go.
func (l *Link) PostLast(stage Stage, data any) {
	m := newPost(stage, data)
	m.Last = true
	l.wire.send(m)
}

func newPost(stage Stage, data any) message {
	encoded, err := json.Marshal(data)
	if err != nil {
		panic(err) // Plain data cannot fail.
	}
	return message{Type: post, Stage: stage, Data: encoded}
}

// Receive waits for the posts of a stage. Rank 0 gets one from each other rank, in their order, and those get rank 0's.
// purpose ends the sentence "waiting for rank 1 to".
func Receive[T any](ctx context.Context, l *Link, stage Stage, purpose string) ([]T, error) {
	first, posts := 0, make([]json.RawMessage, 1)
	if l.Rank == 0 {
		first, posts = 1, make([]json.RawMessage, l.Size-1)
	}
	err := l.wait(ctx, purpose, func() (missing []int) {
		for i := range posts {
			if posts[i] = l.posts[stage][first+i]; posts[i] == nil {
				missing = append(missing, first+i)
			}
		}
		return missing
	})
	all := make([]T, len(posts))
	for i := 0; i < len(posts) && err == nil; i++ {
		err = json.Unmarshal(posts[i], &all[i])
	}
	return all, err
}

// Arrived returns the posts of a stage that have come so far, by rank. It also works after a stop.
func Arrived[T any](l *Link, stage Stage) map[int]T {
	l.mu.Lock()
	defer l.mu.Unlock()
	all := map[int]T{}
	for rank, data := range l.posts[stage] {
		var post T
		if json.Unmarshal(data, &post) == nil {
			all[rank] = post
		}
	}
	return all
}

// AwaitOthers lets rank 0 wait, after a stop, until the others have called Close or are lost. It gives up when Close would.
func (l *Link) AwaitOthers() {
	for impatient := l.afterInterrupt(); ; {
		l.mu.Lock()
		done, changed := l.alone, l.changed
		l.mu.Unlock()
		if done {
			return
		}
		select {
		case <-changed:
		case <-l.over:
			return
		case <-impatient:
			return
		}
	}
}

// Active tells rank 0 that this rank's script has written something.
func (l *Link) Active() { l.wire.send(message{Type: active}) }

// Activity grows, in rank 0, whenever another rank calls Active.
func (l *Link) Activity() int64 { return l.activity.Load() }

// End stops the group.
func (l *Link) End(e Ending) { l.wire.send(message{Type: end, Ending: e}) }

// Verdict waits for the ending that the ranks agree on. Call End first, with one that is no draft.
// It takes at most the time of Silence, and none once this rank is interrupted.
func (l *Link) Verdict() Ending {
	defer context.AfterFunc(l.interrupted, func() { l.End(Ending{Kind: Interrupted}) })()
	for impatient := l.afterInterrupt(); ; {
		l.mu.Lock()
		found, changed := l.verdict, l.changed
		l.mu.Unlock()
		if found != nil {
			return *found
		}
		select {
		case <-changed:
		case <-impatient:
			return Ending{Kind: Interrupted, Rank: l.Rank}
		}
	}
}

// afterInterrupt returns a channel that is closed one heartbeat after the rank was interrupted, or after now if it was before.
// The rank's grace period is for saving its work, and not for a link that may be dead.
func (l *Link) afterInterrupt() <-chan struct{} {
	late := make(chan struct{})
	go func() {
		select {
		case <-l.interrupted.Done():
			time.AfterFunc(l.Silence/beats, func() { close(late) })
		case <-l.over:
		}
	}()
	return late
}

// Close ends the link. After a stop it waits until every rank has called it, so that no pod ends while another
// still saves its work.
func (l *Link) Close() {
	l.wire.send(message{Type: bye})
	select {
	case <-l.over:
	case <-l.afterInterrupt():
	}
	l.wire.conn.Close()
	if l.hub != nil {
		l.hub.shutDown()
	}
}
