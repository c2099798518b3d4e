package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// RunName returns prefix with a random suffix, in at most 63 characters.
func RunName(prefix string) string {
	return cut(prefix, 57) + "-" + rand.String(5)
}

// ClusterOrigin identifies a namespace of a cluster in the store, by the UID of its Namespace.
func ClusterOrigin[T ~string](namespaceUID T) string { return "cluster/" + string(namespaceUID) }

// childName names a StepRun, its ConfigMap and its Job. It has at most 57 characters, so that a pod's name is not cut.
func childName(wf *v1alpha1.Workflow, number int, step string, index *int32) string {
	suffix := ""
	if index != nil {
		suffix = fmt.Sprintf("-%d", *index)
	}
	place := fmt.Sprintf("-%d-%s%s-", number, cut(step, 16), suffix)
	hash := shortDigest(struct {
		UID     types.UID
		Segment int
		Index   *int32
	}{wf.UID, number, index})[:8]
	return cut(strings.ReplaceAll(wf.Name, ".", "-"), 57-len(place)-len(hash)) + place + hash
}

func cut(name string, size int) string {
	return strings.TrimRight(name[:min(len(name), size)], "-.")
}

// shortDigest identifies plain data, whose encoding cannot fail.
func shortDigest(v any) string {
	sum := sha256.Sum256(encode(v))
	return hex.EncodeToString(sum[:8])
}

func encode(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}
