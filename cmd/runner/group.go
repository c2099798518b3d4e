package main

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// DNS usually knows rank 0 a second before the operator's annotation arrives, so it is asked often at first.
// If it then remembers that the name was missing, the annotation still comes.
const (
	eagerTime = 3 * time.Second
	// eagerPause is rank 1's. Higher ranks ask less often, so that a large group does not flood DNS.
	eagerPause = 50 * time.Millisecond
	dnsPause   = time.Second
	dnsTimeout = 2 * time.Second
)

var errNoAddress = errors.New("its pod has no address yet")

// takeGroup returns the pod's place in its group, and the other variables.
func takeGroup(environ []string) (g runner.Group, rest []string) {
	rank, rest := takeVariable(environ, protocol.GroupRankEnv)
	gpus, rest := takeVariable(rest, protocol.GroupGPUsEnv)
	name, rest := takeVariable(rest, protocol.GroupLeaderEnv)
	g.Key, rest = takeVariable(rest, protocol.GroupKeyEnv)
	g.Rank, _ = strconv.Atoi(rank) // A pod that is in no group has neither number.
	g.GPUs, _ = strconv.Atoi(gpus)
	g.MasterPort = protocol.MasterPort
	g.Listen = func(ctx context.Context) (net.Listener, error) {
		return new(net.ListenConfig).Listen(ctx, "tcp", ":"+strconv.Itoa(protocol.LinkPort))
	}
	g.Locate = (&locator{
		file: filepath.Join(protocol.GroupDir, protocol.LeaderFile), name: name, lookUp: net.DefaultResolver.LookupHost, rank: g.Rank, began: time.Now(),
	}).locate
	return g, rest
}

// locator finds rank 0's pod.
type locator struct {
	file, name string
	lookUp     func(ctx context.Context, name string) ([]string, error)
	rank       int
	began      time.Time
	// host is what DNS last said, and nextAsk when it may be asked again.
	host    string
	nextAsk time.Time
}

// pace returns how long to wait for an answer of DNS, and how long after it. A slow answer must not keep the annotation waiting.
func (l *locator) pace() (timeout, pause time.Duration) {
	if time.Since(l.began) > eagerTime {
		return dnsTimeout, dnsPause
	}
	return 4 * eagerPause, min(time.Duration(l.rank)*eagerPause, dnsPause)
}

func (l *locator) locate(ctx context.Context) (string, error) {
	text, _ := os.ReadFile(l.file) // Without it there is DNS.
	if given, err := netip.ParseAddr(strings.TrimSpace(string(text))); err == nil {
		l.host = given.String()
	} else if !time.Now().Before(l.nextAsk) {
		timeout, pause := l.pace()
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		if hosts, _ := l.lookUp(ctx, l.name); len(hosts) > 0 {
			l.host = hosts[0]
		}
		l.nextAsk = time.Now().Add(pause)
	}
	if l.host == "" {
		return "", errNoAddress
	}
	return net.JoinHostPort(l.host, strconv.Itoa(protocol.LinkPort)), nil
}
