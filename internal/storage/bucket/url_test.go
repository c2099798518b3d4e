package bucket_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/storage/location"
)

func TestURLsAreText(t *testing.T) {
	for text, want := range map[string]location.URL{
		"s3://ml":                   {Scheme: "s3", Bucket: "ml"},
		"gs://ml/a b/50%25 #1?.csv": {Scheme: "gs", Bucket: "ml", Key: "a b/50%25 #1?.csv"},
		"azblob://ml/12:00/me@x/":   {Scheme: "azblob", Bucket: "ml", Key: "12:00/me@x/"},
		"file:///tmp/a%20b":         {Scheme: "file", Key: "/tmp/a%20b"},
		"file://../data":            {Scheme: "file", Key: "../data"},
	} {
		if got, err := location.Parse(text); err != nil || got != want || got.String() != text {
			t.Errorf("Parse(%q) = %#v, %v; want %#v", text, got, err, want)
		}
	}
}

func TestBadURLsAreRefusedWithoutTheirSecrets(t *testing.T) {
	for url, want := range map[string]string{
		"ml/runs":                         "must start with s3://",
		"https://me:hunter2@host/x":       "must start with s3://",
		"s3://":                           "must name a bucket",
		"s3:///runs":                      "must name a bucket",
		"s3://me:hunter2@ml/runs":         "credentials do not belong",
		"s3://me:hun/ter2hunter2@ml/runs": "credentials do not belong",
		"s3://ml?region=x":                "takes no options",
		"azblob://ml/x?sv=1&sig=hunter2":  "takes no options",
		"s3://ml/a/../b":                  `must not contain ".."`,
		"file://":                         "names no file",
	} {
		_, err := bucket.Open(t.Context(), url, bucket.Credentials{})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Open(%q) = %v; want %q, and no secret", url, err, want)
		}
	}
}

func TestRedactLeavesOrdinaryURLs(t *testing.T) {
	for _, url := range []string{"s3://ml/12:00/me@x", "file:///a:b@c", "gs://ml/what?.txt"} {
		if got := location.Redact(url); got != url {
			t.Errorf("Redact(%q) = %q", url, got)
		}
	}
}

func TestCredentialsCountOnlyForTheirProvider(t *testing.T) {
	t.Setenv("AZURE_STORAGE_ACCOUNT", "process")
	creds := bucket.Credentials{"AWS_ACCESS_KEY_ID": "hunter2", "STORAGE_EMULATOR_HOST": ""}
	for url, want := range map[string]bool{"s3://b": true, "gs://b": false, "azblob://b": false, "file:///b": false} {
		if creds.Has(url) != want {
			t.Errorf("Has(%q) = %v", url, !want)
		}
	}
	if (bucket.Credentials{"AWS_REGION": "eu-west-1"}).Has("s3://b") || bucket.Credentials(nil).Has("azblob://b") {
		t.Error("a region alone, or nothing, counts as credentials")
	}
	if printed := fmt.Sprint(creds); strings.Contains(printed, "hunter2") {
		t.Errorf("credentials print as %s", printed)
	}
}
