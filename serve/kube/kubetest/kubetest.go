// Package kubetest stands in for the API server of a cluster that never changes, for tests and benchmarks.
package kubetest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/berth/berth/serve/kube/objects"
)

// Cluster has the JSON of each object. A kind that is missing is one that the server does not know.
type Cluster map[*objects.Kind][]string

// ServeHTTP answers lists a page at a time, and keeps watches open with nothing to say.
func (c Cluster) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	for kind, items := range c {
		switch {
		case path.Base(r.URL.Path) != kind.Resource:
			continue
		case query.Has("sendInitialEvents"): // as a server does that cannot stream its lists
			Refuse(w, http.StatusUnprocessableEntity, "Invalid")
		case query.Has("watch"):
			w.Header().Set("Content-Type", "application/json")
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		default:
			first, _ := strconv.Atoi(query.Get("continue"))
			limit, _ := strconv.Atoi(query.Get("limit"))
			writePage(w, kind, items, first, limit)
		}
		return
	}
	Refuse(w, http.StatusNotFound, "NotFound")
}

func writePage(w http.ResponseWriter, kind *objects.Kind, items []string, first, limit int) {
	items, next := items[first:], ""
	if limit > 0 && limit < len(items) {
		items = items[:limit]
		next = strconv.Itoa(first + limit)
	}
	const page = `{"kind":"%sList","apiVersion":%q,"metadata":{"resourceVersion":"1","continue":%q},"items":[%s]}`
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprintf(w, page, kind.Name, kind.Version, next, strings.Join(items, ","))
}

// Refuse writes an error as the API server does.
func Refuse(w http.ResponseWriter, code int, reason string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_, _ = fmt.Fprintf(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","code":%d,"reason":%q}`, code, reason)
}

// Serve starts a server on loopback, and writes a kubeconfig for it into a folder.
func Serve(handler http.Handler, dir string) (kubeconfig string, stop func(), err error) {
	const config = `{"current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "c"}}],
		"clusters": [{"name": "c", "cluster": {"server": %q}}]}`
	server := httptest.NewServer(handler)
	stop = func() {
		server.CloseClientConnections()
		server.Close()
	}
	kubeconfig = filepath.Join(dir, "kubeconfig")
	return kubeconfig, stop, os.WriteFile(kubeconfig, fmt.Appendf(nil, config, server.URL), 0o600)
}
