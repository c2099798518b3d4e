package store

import (
	"context"
	"crypto/sha256"
	"hash"
	"io"
	"sync"

	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

const blockSize = 256 << 10

var blocks = sync.Pool{New: func() any { return new([blockSize]byte) }}

// verifier reads the bytes of one entry. If they do not match its digest, the last Read fails and
// returns nothing, so no reader can take wrong bytes for a complete file.
type verifier struct {
	ctx      context.Context
	from     io.Reader
	left     int64
	want     tree.Digest
	hash     hash.Hash
	meter    *meter
	mismatch func() error
	err      error
}

func verify(ctx context.Context, from io.Reader, e tree.Entry, m *meter, mismatch func() error) *verifier {
	return &verifier{ctx: ctx, from: from, left: e.Size, want: e.Digest, hash: sha256.New(), meter: m, mismatch: mismatch}
}

func (v *verifier) Read(p []byte) (int, error) {
	if v.err == nil {
		v.err = context.Cause(v.ctx)
	}
	if v.err != nil {
		return 0, v.err
	}
	n, err := v.from.Read(p[:min(int64(len(p)), v.left)])
	v.hash.Write(p[:n])
	v.left -= int64(n)
	switch {
	case v.left == 0 && tree.Sum(v.hash) == v.want:
		err = io.EOF
	case v.left == 0 || ended(err):
		n, err = 0, v.mismatch()
	}
	v.meter.add(int64(n))
	v.err = err
	return n, err
}

// WriteTo makes io.Copy move larger blocks than its own.
func (v *verifier) WriteTo(w io.Writer) (int64, error) {
	block := blocks.Get().(*[blockSize]byte)
	defer blocks.Put(block)
	return io.CopyBuffer(struct{ io.Writer }{w}, struct{ io.Reader }{v}, block[:])
}

// ended reports a clean end. A wrapped io.EOF is a broken connection, which says nothing about the bytes.
func ended(err error) bool { return err == io.EOF } //nolint:errorlint // As above.
