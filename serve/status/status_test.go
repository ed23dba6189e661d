package status

import (
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

func TestThePolicyAllowsExactlyThePagesScript(t *testing.T) {
	reply := httptest.NewRecorder()
	Page().ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil))
	_, rest, _ := strings.Cut(reply.Body.String(), "<script>")
	served, _, _ := strings.Cut(rest, "</script>")
	if served != script {
		t.Fatalf("the page's script is %.80q", served)
	}
	hash := sha256.Sum256([]byte(served))
	directives := strings.Split(reply.Header().Get("Content-Security-Policy"), "; ")
	for _, want := range []string{
		"default-src 'none'",
		"connect-src 'self'",
		"frame-ancestors 'none'",
		"script-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'",
	} {
		if !slices.Contains(directives, want) {
			t.Errorf("%q lacks %s", directives, want)
		}
	}
	if kind := reply.Header().Get("Content-Type"); kind != "text/html; charset=utf-8" {
		t.Errorf("its type is %s", kind)
	}
}
