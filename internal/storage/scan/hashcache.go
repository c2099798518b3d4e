package scan

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

const (
	hashCacheHeader = "roiergasias hashes 1\n"
	hashCacheDays   = 30 // how long an unused digest is kept
)

// HashCache remembers the digests of files for as long as their inode, size
// and times stay the same. The zero value is an empty cache in memory, and a
// nil one remembers nothing. It is safe for concurrent use.
type HashCache struct {
	// IgnoreChangeTime is for files that are read through hard links. Making a link, or removing the
	// file's other name, sets its change time though its bytes stay the same.
	IgnoreChangeTime bool

	path string

	mu    sync.Mutex
	known map[fileID]hashed
	dirty bool
}

type hashed struct {
	Stamp  stamp
	Digest tree.Digest
	Day    int64 // of its last use
}

// LoadHashCache returns the cache that Save keeps at path. One that is missing,
// damaged or of another version starts empty, which costs only time.
func LoadHashCache(path string) *HashCache {
	c := &HashCache{path: path}
	data, _ := os.ReadFile(path)
	if data, ok := bytes.CutPrefix(data, []byte(hashCacheHeader)); ok {
		sum, body, _ := bytes.Cut(data, []byte("\n"))
		if tree.DigestOf(body) != tree.Digest(sum) || gob.NewDecoder(bytes.NewReader(body)).Decode(&c.known) != nil {
			c.known = nil
		}
	}
	return c
}

// Save writes a loaded cache back, if it has changed.
func (c *HashCache) Save() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.dirty || c.path == "" {
		return nil
	}
	oldest := today() - hashCacheDays
	maps.DeleteFunc(c.known, func(_ fileID, h hashed) bool { return h.Day < oldest })
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(c.known); err != nil {
		return err
	}
	head := hashCacheHeader + string(tree.DigestOf(body.Bytes())) + "\n"
	// The checksum detects a partial write, so the file needs no lock or rename.
	err := errors.Join(
		os.MkdirAll(filepath.Dir(c.path), 0o755),
		os.WriteFile(c.path, append([]byte(head), body.Bytes()...), 0o644),
	)
	c.dirty = err != nil
	return err
}

// Remember records the digest of a file that the caller has written, and that
// nobody else can write before Remember returns.
func (c *HashCache) Remember(info fs.FileInfo, digest tree.Digest) {
	if s := c.stampOf(info); c != nil && s.awaitReliable() {
		c.add(s, digest)
	}
}

func (c *HashCache) lookup(s stamp) (tree.Digest, bool) {
	if c == nil {
		return "", false
	}
	c.mu.Lock()
	h := c.known[s.File]
	c.mu.Unlock()
	if h.Stamp != s {
		return "", false
	}
	if h.Day != today() {
		c.add(s, h.Digest)
	}
	return h.Digest, true
}

func (c *HashCache) add(s stamp, digest tree.Digest) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.known == nil {
		c.known = map[fileID]hashed{}
	}
	c.known[s.File] = hashed{Stamp: s, Digest: digest, Day: today()}
	c.dirty = true
}

func today() int64 { return time.Now().Unix() / (24 * 60 * 60) }
