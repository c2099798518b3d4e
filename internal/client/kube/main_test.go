package kube

import (
	"log"
	"net/http"
	"testing"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testenv"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

var adminConfig *rest.Config

func TestMain(m *testing.M) {
	ctrllog.SetLogger(logr.Discard())
	env, err := testenv.Launch()
	if err != nil {
		log.Fatal(err)
	}
	adminConfig = env.Config
	m.Run()
	if err := env.Stop(); err != nil {
		log.Fatal(err)
	}
}

// newAdmin returns an administrator's client for a new namespace.
func newAdmin(t *testing.T) *Client {
	t.Parallel()
	c, err := New(adminConfig, "")
	testkit.Must(t, err)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	testkit.Must(t, c.Create(t.Context(), namespace))
	c.Namespace = namespace.Name
	return c
}

// userWith returns the client of a user who may do just what doctor asks for, less one verb on ConfigMaps.
func userWith(t *testing.T, admin *Client, lacking string) *Client {
	role := &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Name: "user", Namespace: admin.Namespace}}
	for _, need := range needed {
		for _, verb := range need.verbs {
			if need.resource != "configmaps" || verb != lacking {
				role.Rules = append(role.Rules, rbacv1.PolicyRule{APIGroups: []string{need.group}, Resources: []string{need.resource}, Verbs: []string{verb}})
			}
		}
	}
	rbac, err := client.New(adminConfig, client.Options{})
	testkit.Must(t, err)
	testkit.Must(t, rbac.Create(t.Context(), role))
	testkit.Must(t, rbac.Create(t.Context(), &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "user", Namespace: admin.Namespace},
		RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: "user"}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "user"}},
	}))
	config := rest.CopyConfig(adminConfig)
	config.Impersonate.UserName = "user"
	user, err := New(config, admin.Namespace)
	testkit.Must(t, err)
	testkit.Eventually(t, "the role holds", func() bool { return user.List(t.Context(), &v1alpha1.WorkflowList{}, user.inNamespace()) == nil })
	return user
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// intercepted returns a client like c, whose requests go through around.
func intercepted(t *testing.T, c *Client, around func(req *http.Request, next http.RoundTripper) (*http.Response, error)) *Client {
	config := rest.CopyConfig(c.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(req *http.Request) (*http.Response, error) { return around(req, next) })
	})
	wrapped, err := New(config, c.Namespace)
	testkit.Must(t, err)
	return wrapped
}
