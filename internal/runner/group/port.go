package group

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
)

// Loopback is the address of a group whose ranks share a machine.
const Loopback = "127.0.0.1"

// Ports are taken from below those that a system hands out by itself, and that Kubernetes uses for nodes.
const (
	firstPort = 20000
	ports     = 9000
	portTries = 200
)

// ReservePort finds a free TCP port that a script can listen on, perhaps much later. Until it is released, no other
// call gets it, in any process: the UDP port of the same number serves as its lock.
func ReservePort(ctx context.Context) (port int, release func(), err error) {
	var config net.ListenConfig
	for range portTries {
		port = firstPort + rand.N(ports)
		address := net.JoinHostPort(Loopback, strconv.Itoa(port))
		var lock net.PacketConn
		if lock, err = config.ListenPacket(ctx, "udp", address); err != nil {
			continue
		}
		var probe net.Listener
		if probe, err = config.Listen(ctx, "tcp", address); err == nil {
			probe.Close()
			return port, func() { lock.Close() }, nil
		}
		lock.Close()
	}
	return 0, nil, fmt.Errorf("found no free port: %w", err)
}
