package group_test

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/roiergasias/roiergasias/internal/runner/group"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// network is rank 0's port. Once it is cut, it drops all bytes and closes nothing.
type network struct {
	net.Listener
	cut atomic.Bool
}

type cable struct {
	net.Conn
	cut *atomic.Bool
}

func (n *network) Accept() (net.Conn, error) {
	conn, err := n.Listener.Accept()
	return cable{conn, &n.cut}, err
}

func (c cable) Read(p []byte) (int, error) {
	for {
		if n, err := c.Conn.Read(p); err != nil || !c.cut.Load() {
			return n, err
		}
	}
}

func (c cable) Write(p []byte) (int, error) {
	if c.cut.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func newNetwork(t *testing.T) *network {
	t.Parallel()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	return &network{Listener: listener}
}

func (n *network) config(rank, size int) group.Config {
	return group.Config{
		Rank: rank, Size: size, Key: "key", Silence: time.Second,
		Listen: func(context.Context) (net.Listener, error) { return n, nil },
		Locate: func(context.Context) (string, error) { return n.Addr().String(), nil },
	}
}

func (n *network) assemble(t *testing.T, contexts ...context.Context) (links []*group.Link) {
	for rank, ctx := range contexts {
		link, err := group.Connect(ctx, n.config(rank, len(contexts)))
		testkit.Must(t, err)
		links = append(links, link)
	}
	t.Cleanup(func() {
		var closing sync.WaitGroup
		for _, link := range links {
			closing.Go(link.Close)
		}
		closing.Wait()
	})
	for _, link := range links {
		host, err := link.Assemble(t.Context())
		testkit.Must(t, err)
		testkit.Equal(t, "127.0.0.1", host)
	}
	return links
}

func TestBothSidesOfACutStopByThemselvesAndACrashMeanwhileIsNoFailure(t *testing.T) {
	n := newNetwork(t)
	links := n.assemble(t, t.Context(), t.Context())
	n.cut.Store(true)
	links[0].End(group.Ending{Kind: group.Failed})
	for rank, link := range links {
		<-link.Hurry()
		testkit.Equal(t, group.Ending{Kind: group.Lost, Rank: 1 - rank}, link.Verdict())
	}
}

func TestAnInterruptionWinsOverACrashThatWasToldFirst(t *testing.T) {
	evicted, evict := context.WithCancel(t.Context())
	links := newNetwork(t).assemble(t, t.Context(), t.Context(), evicted)
	evict()
	links[1].End(group.Ending{Kind: group.Failed})
	for _, link := range links {
		testkit.Equal(t, group.Ending{Kind: group.Interrupted, Rank: 2}, link.Verdict())
	}
}

func TestTheFirstFailureKeepsItsPlaceWhileItIsWorded(t *testing.T) {
	links := newNetwork(t).assemble(t, t.Context(), t.Context())
	links[1].End(group.Ending{Kind: group.Failed, Draft: true})
	<-links[0].Hurry()
	links[0].End(group.Ending{Kind: group.Failed, Message: "second"})
	links[1].End(group.Ending{Kind: group.Failed, Message: "first"})
	testkit.Equal(t, group.Ending{Kind: group.Failed, Rank: 1, Message: "first"}, links[0].Verdict())
}

func TestAnEchoOfNothingIsAFailureAfterAll(t *testing.T) {
	links := newNetwork(t).assemble(t, t.Context(), t.Context())
	links[1].End(group.Ending{Kind: group.Echo})
	testkit.Equal(t, group.Ending{Kind: group.Echo, Rank: 1}, links[0].Verdict())
}

func TestARankOfAnotherAttemptDoesNotJoinAndBothSidesSayWhatTheyWaitFor(t *testing.T) {
	n := newNetwork(t)
	waitOnce := func(c group.Config) (said string) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		c.Waiting = func(text string) { said = text; cancel() }
		link, err := group.Connect(ctx, c)
		if err == nil {
			_, err = link.Assemble(ctx)
			t.Cleanup(link.Close)
		}
		testkit.Equal(t, true, errors.Is(err, context.Canceled))
		return said
	}
	testkit.Equal(t, "waiting for ranks 1, 2 to start", waitOnce(n.config(0, 3)))
	stranger := n.config(1, 3)
	stranger.Key = "other"
	testkit.Contains(t, waitOnce(stranger), "waiting for rank 0 to start", "not rank 0 of this attempt")
}

func TestAReservedPortIsFreeForAScriptAndForNoOtherGroup(t *testing.T) {
	taken := map[int]bool{}
	for range 500 {
		port, release, err := group.ReservePort(t.Context())
		testkit.Must(t, err)
		t.Cleanup(release)
		testkit.Equal(t, false, taken[port])
		taken[port] = true
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(group.Loopback), Port: port})
		testkit.Must(t, err)
		testkit.Must(t, listener.Close())
	}
}
