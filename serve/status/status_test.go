package status

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestOnlyThePagesOwnFilesAreServed(t *testing.T) {
	for path, want := range map[string]string{
		"/":                 "text/html; charset=utf-8",
		"/status/main.js":   "text/javascript; charset=utf-8",
		"/status/page.css":  "text/css; charset=utf-8",
		"/status/status.go": "",
		"/status/.":         "",
	} {
		reply := httptest.NewRecorder()
		Page().ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
		if served := reply.Code == http.StatusOK; served != (want != "") || served && reply.Header().Get("Content-Type") != want {
			t.Errorf("%s: %d, %v", path, reply.Code, reply.Header())
		}
		if want != "" && !strings.HasPrefix(reply.Header().Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';") {
			t.Errorf("%s has the headers %v", path, reply.Header())
		}
	}
}
