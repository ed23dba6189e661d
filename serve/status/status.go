// Package status is the status page. It holds no data: its script calls the same routes as anyone else.
package status

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"io"
	"net/http"
	"strings"
)

var (
	//go:embed page.html
	page string
	//go:embed page.js
	script string
)

// Page serves the page with its script inside, and allows that script and nothing from elsewhere.
func Page() http.Handler {
	html := strings.Replace(page, "<script></script>", "<script>"+script+"</script>", 1)
	scriptHash := sha256.Sum256([]byte(script))
	policy := "default-src 'none'; style-src 'unsafe-inline'; connect-src 'self'; img-src data:; " +
		"frame-ancestors 'none'; base-uri 'none'; form-action 'none'; " +
		"script-src 'sha256-" + base64.StdEncoding.EncodeToString(scriptHash[:]) + "'"
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", policy)
		_, _ = io.WriteString(w, html) // a failed write means that the caller has gone
	})
}
