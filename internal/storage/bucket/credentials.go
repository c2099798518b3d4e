package bucket

import (
	"os"
	"strings"

	"github.com/roiergasias/roiergasias/internal/storage/location"
)

// Credentials holds variables by their usual names, such as AWS_ACCESS_KEY_ID, and takes the place
// of the process's environment. Where it has settings but no identity (a region alone, say), the
// identity comes from the provider's ordinary chain.
type Credentials map[string]string

// identityVariables lists each provider's variables for an identity or an endpoint. The region is not
// among them, because some clusters add one to every pod.
var identityVariables = map[string][]string{
	location.S3: {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_PROFILE", "AWS_NO_SIGN_REQUEST",
		"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"},
	location.GCS: {"GOOGLE_APPLICATION_CREDENTIALS_JSON", "GOOGLE_APPLICATION_CREDENTIALS", "STORAGE_EMULATOR_HOST"},
	location.Azure: {"AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_KEY", "AZURE_STORAGE_SAS_TOKEN",
		"AZURE_STORAGE_CONNECTION_STRING"},
}

// Has reports whether c holds an identity or an endpoint for the URL's provider.
func (c Credentials) Has(url string) bool {
	u, _ := location.Parse(url) // An invalid URL has no provider.
	return c != nil && c.get(identityVariables[u.Scheme]...) != ""
}

// String keeps the values out of any message that prints c by mistake.
func (c Credentials) String() string { return "(credentials)" }

// get returns the first of the variables that is set. It trims the newline that comes with a
// Secret made from a file or by `echo | base64`.
func (c Credentials) get(names ...string) string {
	for _, name := range names {
		value := c[name]
		if c == nil {
			value = os.Getenv(name)
		}
		if value = strings.TrimSpace(value); value != "" {
			return value
		}
	}
	return ""
}
