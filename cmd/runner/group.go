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

// A question for a name that does not exist yet may be remembered for 30 seconds. So DNS is first asked after
// dnsDelay, if the operator has not given the address by then, and then at most once in each dnsPause.
const (
	dnsDelay   = 3 * time.Second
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
	g.Locate = newLocator(filepath.Join(protocol.GroupDir, protocol.LeaderFile), name, net.DefaultResolver.LookupHost).locate
	return g, rest
}

// locator finds rank 0's pod.
type locator struct {
	file, name string
	lookUp     func(ctx context.Context, name string) ([]string, error)
	// host is what DNS last said, and nextAsk when it may be asked again.
	host    string
	nextAsk time.Time
}

func newLocator(file, name string, lookUp func(context.Context, string) ([]string, error)) *locator {
	l := &locator{file: file, name: name, lookUp: lookUp}
	if _, err := os.Stat(file); err == nil {
		l.nextAsk = time.Now().Add(dnsDelay)
	}
	return l
}

func (l *locator) locate(ctx context.Context) (string, error) {
	text, _ := os.ReadFile(l.file) // Without it there is DNS.
	if given, err := netip.ParseAddr(strings.TrimSpace(string(text))); err == nil {
		l.host = given.String()
	} else if time.Now().After(l.nextAsk) {
		ctx, cancel := context.WithTimeout(ctx, dnsTimeout)
		defer cancel()
		if hosts, _ := l.lookUp(ctx, l.name); len(hosts) > 0 {
			l.host = hosts[0]
		}
		l.nextAsk = time.Now().Add(dnsPause)
	}
	if l.host == "" {
		return "", errNoAddress
	}
	return net.JoinHostPort(l.host, strconv.Itoa(protocol.LinkPort)), nil
}
