package group

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"time"
)

// Each side sends a random challenge, and answers the other's with an HMAC, so the key itself never travels.
// A pod that has got the address of an earlier one then neither joins a group nor leads it.

const (
	challengeSize = 16
	rankSize      = 4
)

var errStranger = errors.New("what answers there is not rank 0 of this attempt")

func challenge() []byte {
	random := make([]byte, challengeSize)
	_, _ = rand.Read(random) // It never fails.
	return random
}

func proof(key, role string, challenge, rank []byte) []byte {
	mac := hmac.New(sha256.New, []byte(key))
	for _, part := range [][]byte{[]byte(role), challenge, rank} {
		mac.Write(part)
	}
	return mac.Sum(nil)
}

// exchange sends some bytes, if there are any, and reads an answer of the given size.
func exchange(conn net.Conn, out []byte, size int) ([]byte, error) {
	if _, err := conn.Write(out); err != nil {
		return nil, err
	}
	answer := make([]byte, size)
	_, err := io.ReadFull(conn, answer)
	return answer, err
}

func withDeadline(conn net.Conn, limit time.Duration) (lift func()) {
	_ = conn.SetDeadline(time.Now().Add(limit)) // It fails only for a closed connection.
	return func() { _ = conn.SetDeadline(time.Time{}) }
}

// admit is rank 0's side. It returns the rank of the caller, if that has the key.
func admit(conn net.Conn, c Config) (rank int, ok bool) {
	defer withDeadline(conn, c.Silence)()
	own := challenge()
	answer, err := exchange(conn, own, rankSize+challengeSize+sha256.Size)
	if err != nil {
		return 0, false
	}
	claimed, theirs, mac := answer[:rankSize], answer[rankSize:rankSize+challengeSize], answer[rankSize+challengeSize:]
	if !hmac.Equal(mac, proof(c.Key, "rank", own, claimed)) {
		return 0, false
	}
	_, err = conn.Write(proof(c.Key, "leader", theirs, claimed))
	return int(binary.BigEndian.Uint32(claimed)), err == nil
}

// introduce is the side of the other ranks.
func introduce(conn net.Conn, c Config) error {
	defer withDeadline(conn, c.Silence)()
	theirs, err := exchange(conn, nil, challengeSize)
	if err != nil {
		return errStranger
	}
	own, rank := challenge(), binary.BigEndian.AppendUint32(nil, uint32(c.Rank))
	mac, err := exchange(conn, append(append(rank[:rankSize:rankSize], own...), proof(c.Key, "rank", theirs, rank)...), sha256.Size)
	if err != nil || !hmac.Equal(mac, proof(c.Key, "leader", own, rank)) {
		return errStranger
	}
	return nil
}
