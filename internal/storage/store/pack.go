package store

import (
	"cmp"
	"crypto/sha256"
	"hash/crc32"
	"io"
	"maps"
	"slices"

	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

const (
	minPack  = 1 << 20
	maxPack  = 4 << 20
	meanTail = 1 << 20 // how far past minPack a pack ends, on average
)

// pack assigns a pack and an offset to each small file of t that has none. A pack is its files' bytes,
// one after another. Its name comes from their digests, so we can ask a store for it without reading them.
// The digests also decide where a pack ends, so one changed file changes about one pack.
func pack(t tree.Tree) (packed tree.Tree, packs map[tree.Digest]bool) {
	places := map[tree.Digest]tree.Entry{}
	for _, e := range t {
		if e.Pack != "" {
			places[e.Digest] = e
		}
	}
	packs = map[tree.Digest]bool{}
	var members []tree.Entry
	var size int64
	end := func() {
		if len(members) > 1 { // A file that is alone is better found by its own digest.
			packs[place(members, places)] = true
		}
		members, size = nil, 0
	}
	for _, e := range t {
		if _, placed := places[e.Digest]; placed || e.Size == 0 || e.Size > tree.MaxPacked {
			continue
		}
		places[e.Digest] = e
		members, size = append(members, e), size+e.Size
		boundary := int64(crc32.ChecksumIEEE([]byte(e.Digest))%meanTail) < e.Size
		if size >= minPack && boundary || size > maxPack-tree.MaxPacked {
			end()
		}
	}
	end()
	packed = slices.Clone(t)
	for i, e := range packed {
		packed[i].Pack, packed[i].Offset = places[e.Digest].Pack, places[e.Digest].Offset
	}
	return packed, packs
}

// place notes where each member lies in their pack, and returns its name.
func place(members []tree.Entry, places map[tree.Digest]tree.Entry) tree.Digest {
	h := sha256.New()
	for _, e := range members {
		_, _ = io.WriteString(h, string(e.Digest)+"\n")
	}
	name := tree.Sum(h)
	var offset int64
	for _, e := range members {
		places[e.Digest] = tree.Entry{Pack: name, Offset: offset}
		offset += e.Size
	}
	return name
}

// object is a blob or a pack, or a range of a pack, with the files that need
// it in the order of their offsets. Files with the same bytes share an offset.
type object struct {
	key   string
	files []tree.Entry
}

func objectsOf(files []tree.Entry) []object {
	byKey := map[string][]tree.Entry{}
	for _, e := range files {
		if key := contentKey(e); key != "" {
			byKey[key] = append(byKey[key], e)
		}
	}
	objects := make([]object, 0, len(byKey))
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		slices.SortStableFunc(byKey[key], func(a, b tree.Entry) int { return cmp.Compare(a.Offset, b.Offset) })
		objects = append(objects, object{key, byKey[key]})
	}
	return objects
}

func (o object) packed() bool { return o.files[0].Pack != "" }

func (o object) start() int64 { return o.files[0].Offset }

func (o object) end() int64 {
	var end int64
	for _, e := range o.files {
		end = max(end, e.Offset+e.Size)
	}
	return end
}

// ranges splits a pack into ranges that fit in memory, whatever offsets a manifest claims.
func (o object) ranges() []object {
	var parts []object
	first := 0
	for i, e := range o.files {
		if o.packed() && e.Offset+e.Size-o.files[first].Offset > maxPack {
			parts, first = append(parts, object{o.key, o.files[first:i]}), i
		}
	}
	return append(parts, object{o.key, o.files[first:]})
}

func keysOf(objects []object) []string {
	keys := make([]string, len(objects))
	for i, o := range objects {
		keys[i] = o.key
	}
	return keys
}
