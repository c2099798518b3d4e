package providers_test

import (
	"bytes"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"

	"github.com/roiergasias/roiergasias/internal/runner/transfer"
	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/storage/bucket/buckettest"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

const oddName = `50%25 #1?+"é"`

func TestS3(t *testing.T) {
	t.Parallel()
	creds := buckettest.StartS3(t).Credentials
	checkProvider(t, "s3://test", creds)
	wantFailure(t, "s3://absent/a", creds, "the bucket does not exist")
}

func TestGCS(t *testing.T) {
	t.Parallel()
	creds := startGCS(t)
	checkProvider(t, "gs://test", creds)
	wantFailure(t, "gs://absent/a", creds, "the bucket does not exist")
}

func TestAzure(t *testing.T) {
	t.Parallel()
	service, client := startAzure(t)
	creds := bucket.Credentials{
		"AZURE_STORAGE_CONNECTION_STRING": "AccountName=account;AccountKey=" + azureKey + ";BlobEndpoint=" + service,
	}
	checkProvider(t, "azblob://test", creds)
	wantFailure(t, "azblob://absent/a", creds, "the bucket does not exist")

	// Blobs as other tools write them: odd characters as they are, and folders as empty blobs.
	_, err := client.NewBlockBlobClient("theirs/"+oddName).UploadBuffer(t.Context(), []byte("x"), nil)
	testkit.Must(t, err)
	_, err = client.NewBlockBlobClient("theirs").UploadBuffer(t.Context(), nil,
		&blockblob.UploadBufferOptions{Metadata: map[string]*string{"hdi_isfolder": new("true")}})
	testkit.Must(t, err)
	signed, err := client.GetSASURL(sas.ContainerPermissions{Read: true, List: true}, time.Now().Add(time.Hour), nil)
	testkit.Must(t, err)
	account := bucket.Credentials{"AZURE_STORAGE_ACCOUNT": "account", "AZURE_STORAGE_SERVICE_ENDPOINT": service}
	for name, value := range map[string]string{
		"AZURE_STORAGE_KEY": azureKey, "AZURE_STORAGE_SAS_TOKEN": strings.TrimPrefix(signed, client.URL()),
	} {
		creds := maps.Clone(account)
		creds[name] = value
		wantDownload(t, "azblob://test/theirs", creds, fstest.MapFS{oddName: {Data: []byte("x")}})
	}
	account["AZURE_STORAGE_KEY"] = "d3Jvbmc="
	wantFailure(t, "azblob://test/theirs", account, "the credentials are wrong")
}

// sample has a file that goes in several parts.
func sample() fstest.MapFS {
	large := make([]byte, 17<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	return fstest.MapFS{"empty": {}, "d/" + oddName: {Data: []byte("odd")}, "large": {Data: large}}
}

func checkProvider(t *testing.T, url string, creds bucket.Credentials) {
	t.Helper()
	dir, files := t.TempDir(), sample()
	testkit.Must(t, os.CopyFS(dir, files))
	_, err := transfer.Upload(t.Context(), dir, ".", url+"/"+oddName, transfer.Options{Credentials: creds})
	testkit.Must(t, err)
	wantDownload(t, url+"/"+oddName, creds, files)
	wantDownload(t, url+"/"+oddName+"/empty", creds, fstest.MapFS{"empty": {}})
	wantFailure(t, url+"/missing", creds, "no such object")
	checkSharedNames(t, url+"/shared", creds)
	checkStore(t, url+"/runs", creds)
	checkSurvey(t, url+"/watched", creds)
}

// checkSharedNames uploads directories where an empty object, other files and then a whole object have their name.
func checkSharedNames(t *testing.T, url string, creds bucket.Credentials) {
	t.Helper()
	dir, file := t.TempDir(), &fstest.MapFile{Data: []byte("x")}
	testkit.Must(t, os.CopyFS(dir, fstest.MapFS{"empty": {}, "first/a": file, "second/b": file}))
	for _, c := range []struct {
		name      string
		others    int
		ambiguous bool
		download  fstest.MapFS
	}{
		{"empty", 0, false, fstest.MapFS{"shared": {}}},
		{"first", 0, false, fstest.MapFS{"a": file}},
		{"second", 1, false, fstest.MapFS{"a": file, "b": file}},
		{"first/a", 0, true, fstest.MapFS{"shared": file}},
	} {
		got, err := transfer.Upload(t.Context(), dir, c.name, url, transfer.Options{Credentials: creds})
		testkit.Must(t, err)
		if got.Others.Count != c.others || got.Ambiguous != c.ambiguous {
			t.Errorf("the upload of %s gave %+v", c.name, got)
		}
		wantDownload(t, url, creds, c.download)
	}
}

func wantDownload(t *testing.T, url string, creds bucket.Credentials, want fstest.MapFS) {
	t.Helper()
	dir := t.TempDir()
	totals, err := transfer.Download(t.Context(), dir, url, ".", transfer.Options{Credentials: creds})
	testkit.Must(t, err)
	if totals.Files != len(want) {
		t.Errorf("%s gave %d files; want %d", url, totals.Files, len(want))
	}
	wantFiles(t, dir, want)
	seen, err := transfer.Look(t.Context(), url, transfer.Options{Credentials: creds})
	testkit.Must(t, err)
	if seen.Fingerprint != totals.Fingerprint || seen.Fingerprint == "" && totals.Bytes > 0 {
		t.Errorf("%s has the fingerprint %q before a download, and %q after it", url, seen.Fingerprint, totals.Fingerprint)
	}
}

func wantFiles(t *testing.T, dir string, want fstest.MapFS) {
	t.Helper()
	for name, file := range want {
		if got, err := fs.ReadFile(os.DirFS(dir), name); err != nil || !bytes.Equal(got, file.Data) {
			t.Errorf("%s has %d bytes, which differ from the %d sent (%v)", name, len(got), len(file.Data), err)
		}
	}
}

func wantFailure(t *testing.T, url string, creds bucket.Credentials, want string) {
	t.Helper()
	_, err := transfer.Download(t.Context(), t.TempDir(), url, ".", transfer.Options{Credentials: creds})
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v; want an error with %q", err, want)
	}
}
