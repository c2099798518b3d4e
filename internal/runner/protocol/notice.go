package protocol

// What the operator gives the pod that sends a notice. The runner exits with ExitSucceeded once the receiver has it,
// and with ExitFailed when it gives up. Its termination message then says why.
const (
	// NotifyCommand is the runner's only argument.
	NotifyCommand = "notify"
	// NotifyURLEnv holds the receiver's URL, also on a laptop. The runner keeps it from scripts.
	NotifyURLEnv = "ROI_NOTIFY_URL"
	// NoticeEnv holds the JSON in base64, since Kubernetes would rewrite $$ and $(NAME) in it.
	NoticeEnv = "ROI_NOTICE"
)
