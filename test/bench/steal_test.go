//go:build bench

package bench

import (
	"fmt"
	"os"
	"testing"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

// ticks are the processor time that this machine has used, and that which a host has kept it waiting for.
type ticks struct{ used, stolen float64 }

func readTicks(b *testing.B) ticks {
	stat, err := os.ReadFile("/proc/stat")
	testkit.Must(b, err)
	var user, nice, system, idle, waiting, irq, softIRQ, stolen float64
	_, err = fmt.Sscanf(string(stat), "cpu %f %f %f %f %f %f %f %f", &user, &nice, &system, &idle, &waiting, &irq, &softIRQ, &stolen)
	testkit.Must(b, err)
	return ticks{user + nice + system + irq + softIRQ, stolen}
}

func (t ticks) stolenSince(start ticks) float64 {
	stolen := t.stolen - start.stolen
	return stolen / max(1, stolen+t.used-start.used)
}
