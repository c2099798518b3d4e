package main

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/roiergasias/roiergasias/internal/runner/post"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

var noticePatience = post.Patience{Request: 30 * time.Second, Total: 5 * time.Minute, Pause: time.Second}

// notify sends the notice that the operator put into the pod's variables.
func (p pod) notify(ctx context.Context) int {
	say := func(what any) { fmt.Fprintf(p.stdout, "%s%v\n", protocol.NotePrefix, what) }
	body, err := base64.StdEncoding.DecodeString(os.Getenv(protocol.NoticeEnv))
	if err != nil || len(body) == 0 {
		err = errors.New(protocol.NoticeEnv + " holds no notice")
	} else {
		err = post.Send(ctx, os.Getenv(protocol.NotifyURLEnv), body, noticePatience, func(cause error) { say(cause) })
	}
	if err == nil {
		say("sent")
		return protocol.ExitSucceeded
	}
	say(err)
	if errors.Is(err, post.ErrInterrupted) {
		return protocol.ExitInterrupted
	}
	_ = os.WriteFile(p.reportPath, []byte(err.Error()), 0o644) // The exit status still says that it failed.
	return protocol.ExitFailed
}
