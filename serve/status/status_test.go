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
		served, header := reply.Code == http.StatusOK, reply.Header()
		if served != (want != "") || served && header.Get("Content-Type") != want {
			t.Errorf("%s: %d, %v", path, reply.Code, reply.Header())
		}
		if served && !strings.Contains(header.Get("Content-Security-Policy"), "'none'; script-src 'self';") {
			t.Errorf("%s has the headers %v", path, reply.Header())
		}
	}
}
