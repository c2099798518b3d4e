package runner

import (
	"context"
	"maps"
	"time"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/runner/transfer"
	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

const (
	// lookRetries is shorter than a step's wait, since no work is lost and the schedule looks again.
	lookRetries = time.Minute
	// maxLookError fits a termination message even if JSON writes each byte as six.
	maxLookError = 600
)

// Look lists the URLs of a CronWorkflow's changed, with the credentials that a step's download would use.
func Look(ctx context.Context, urls, environ []string) protocol.Listing {
	env := parseEnviron(environ)
	storeEnv := bucket.Credentials(env.take(protocol.StoreEnvPrefix))
	maps.Copy(env, env.take(protocol.LookEnvPrefix))
	ctx = bucket.WithRetryTimeout(ctx, lookRetries)
	var (
		survey transfer.Survey
		empty  []int
	)
	for i, url := range urls {
		before := survey.Objects
		if err := survey.Add(ctx, url, bucket.Credentials(env).Or(storeEnv, url)); err != nil {
			return protocol.Listing{Error: clip.Head(err.Error(), maxLookError)}
		}
		if survey.Objects == before {
			empty = append(empty, i)
		}
	}
	return protocol.Listing{Digest: survey.Digest(), Objects: survey.Objects, Empty: empty}
}
