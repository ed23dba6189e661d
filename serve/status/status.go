// Package status is the status page. It holds no data: its scripts call the same routes as anyone else.
package status

import (
	"embed"
	"net/http"
	"path"
)

//go:embed page
var files embed.FS

// policy allows the page its own scripts and styles, and nothing from elsewhere.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
	"frame-ancestors 'none'; base-uri 'none'; form-action 'none'"

// Page serves the page at "/", and each of its files at any path that ends in the file's name.
func Page() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := path.Base(r.URL.Path)
		if name == "/" {
			name = "page.html"
		}
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-cache")
		http.ServeFileFS(w, r, files, path.Join("page", name))
	})
}
