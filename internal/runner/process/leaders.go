package process

import "sync"

// The reaper of orphans leaves alone the programs that Run waits for. It holds starting while it
// looks, so that it cannot meet one that is not yet among the leaders.
var (
	starting sync.RWMutex
	leaders  sync.Map
)
