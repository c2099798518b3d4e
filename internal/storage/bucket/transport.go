package bucket

import (
	"context"
	"net"
	"net/http"
	"time"
)

const (
	poolSize    = 64
	dialTimeout = 10 * time.Second
	// stallTimeout ends a connection that moves no byte. A limit on the whole request would
	// also end a large, healthy transfer.
	stallTimeout = time.Minute
)

func newTransport() *http.Transport {
	t := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSHandshakeTimeout: dialTimeout}
	tuneTransport(t)
	return t
}

func tuneTransport(t *http.Transport) {
	t.MaxIdleConns, t.MaxIdleConnsPerHost = poolSize, poolSize
	t.IdleConnTimeout = stallTimeout / 2
	t.DisableCompression = true // An object stored with Content-Encoding: gzip arrives as it is.
	t.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return watchedConn{conn}, nil
	}
}

// watchedConn fails once nothing has moved, either way, for stallTimeout.
type watchedConn struct{ net.Conn }

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallTimeout)) // It fails only when closed, as Read then does.
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallTimeout))
	return c.Conn.Write(p)
}
