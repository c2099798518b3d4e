package bucket

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"cloud.google.com/go/storage"
	"github.com/googleapis/gax-go/v2"
	"gocloud.dev/blob"
	"gocloud.dev/blob/gcsblob"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"google.golang.org/api/option"
)

const gcsScope = "https://www.googleapis.com/auth/cloud-platform"

func openGCS(ctx context.Context, name string, creds Credentials) (*blob.Bucket, error) {
	ctx = context.WithoutCancel(ctx) // Tokens are refreshed under it for as long as the bucket lives.
	httpClient := &http.Client{Transport: newTransport()}
	// With a client of ours the SDK needs no credentials, but would still go looking for some.
	options := []option.ClientOption{option.WithHTTPClient(httpClient), option.WithoutAuthentication(), storage.WithJSONReads()}
	if host := creds.get("STORAGE_EMULATOR_HOST"); host != "" {
		if !strings.Contains(host, "://") {
			host = "http://" + host
		}
		options = append(options, option.WithEndpoint(strings.TrimSuffix(host, "/")+"/storage/v1/"))
	} else {
		identity, err := googleIdentity(ctx, creds)
		if err != nil {
			return nil, err
		}
		httpClient.Transport = &oauth2.Transport{Base: httpClient.Transport, Source: identity.TokenSource}
	}
	client, err := storage.NewClient(ctx, options...)
	if err != nil {
		return nil, err
	}
	// By default the SDK retries forever, without a message.
	client.SetRetry(storage.WithMaxAttempts(2), storage.WithBackoff(gax.Backoff{Initial: 100 * time.Millisecond}))
	return gcsblob.OpenBucket(ctx, nil, name, &gcsblob.Options{Client: client})
}

func googleIdentity(ctx context.Context, creds Credentials) (*google.Credentials, error) {
	key := []byte(creds.get("GOOGLE_APPLICATION_CREDENTIALS_JSON", "GOOGLE_APPLICATION_CREDENTIALS"))
	if len(key) == 0 {
		identity, err := google.FindDefaultCredentials(ctx, gcsScope)
		if err != nil {
			return nil, noCredentials("set GOOGLE_APPLICATION_CREDENTIALS to a key, as JSON or as a file's path", err)
		}
		return identity, nil
	}
	if key[0] != '{' {
		var err error
		if key, err = os.ReadFile(string(key)); err != nil {
			// The "path" may be a key in another encoding, so it stays out of the message.
			return nil, fmt.Errorf("GOOGLE_APPLICATION_CREDENTIALS is neither JSON nor a readable file: %w", errors.Unwrap(err))
		}
	}
	var header struct{ Type google.CredentialsType }
	if json.Unmarshal(key, &header) != nil || header.Type == "" {
		return nil, errors.New("GOOGLE_APPLICATION_CREDENTIALS does not hold a Google key in JSON")
	}
	return google.CredentialsFromJSONWithType(ctx, key, header.Type, gcsScope)
}
