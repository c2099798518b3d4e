package protocol

// A pod that starts ahead of its turn runs `RunnerPath hold WorkPath`. That Work is a draft, from which it only prepares.
// It is a command of its own so that a runner which does not know it runs nothing.
const (
	HoldCommand = "hold"
	// TurnDir is a downward API volume. Its TurnFile is empty until the operator gives the pod the real Work.
	TurnDir  = "/roiergasias/turn"
	TurnFile = "work"
	// MaxTurnWork is the largest Work that travels that way. All annotations of a pod share 256 KiB.
	MaxTurnWork = 128 << 10
)
