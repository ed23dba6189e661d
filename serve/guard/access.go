// Package guard decides which requests the server takes: by who sends them, and by how busy it is.
package guard

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/berth/berth/serve/fault"
)

// Access is who may call. The zero value lets anyone on loopback call, and nobody change models.
type Access struct {
	// Token is what callers must send, and AdminToken what changes to models need.
	Token, AdminToken string
	// TokenFile and AdminTokenFile, if set, hold those tokens.
	TokenFile, AdminTokenFile string
	// TLSCert and TLSKey are PEM files to serve HTTPS with.
	TLSCert, TLSKey string
	// ClientCA is a PEM authority whose client certificates are accepted in place of Token.
	ClientCA string
	// AllowUnauthenticated lets a server with neither listen beyond loopback.
	AllowUnauthenticated bool
	// AllowedHosts is further names by which such a server on loopback may be called.
	AllowedHosts []string
}

func (a *Access) authenticates() bool { return a.Token != "" || a.ClientCA != "" }

// Prepare reads the token files, and refuses settings that are unsafe for an address.
func (a *Access) Prepare(address net.Addr) error {
	if err := cmp.Or(readToken(&a.Token, a.TokenFile), readToken(&a.AdminToken, a.AdminTokenFile)); err != nil {
		return err
	}
	bound, err := netip.ParseAddrPort(address.String())
	switch {
	case err != nil:
		return err
	case a.Token != "" && a.Token == a.AdminToken:
		return errors.New("the admin token must differ from the token")
	case (a.TLSCert == "") != (a.TLSKey == "") || a.ClientCA != "" && a.TLSCert == "":
		return errors.New("--tls-cert and --tls-key go together, and --client-ca needs them")
	case bound.Addr().Unmap().IsLoopback():
		a.AllowUnauthenticated = false // on loopback there is still a browser to guard against
	case !a.authenticates() && !a.AllowUnauthenticated:
		return fmt.Errorf("%s is beyond loopback, and anyone could call it: "+
			"set BERTH_TOKEN, --token-file or --client-ca, or else --allow-unauthenticated", address)
	}
	return nil
}

// readToken sets a token from a file, unless the path is empty.
func readToken(token *string, path string) error {
	if path == "" {
		return nil
	}
	text, err := os.ReadFile(path)
	*token = strings.TrimSpace(string(text))
	if err != nil || *token == "" {
		return errors.Join(fmt.Errorf("%s holds no token", path), err)
	}
	return nil
}

// Level is what a route asks of its callers.
type Level int

// The levels.
const (
	// Public routes show no state.
	Public Level = iota
	Caller
	Admin
)

var crossOrigin http.CrossOriginProtection

// Check refuses a request that may not use a route.
func (a *Access) Check(r *http.Request, level Level) error {
	if err := crossOrigin.Check(r); err != nil {
		return fault.New(fault.KindForbidden, "a page from another site may not call Berth")
	}
	if !a.authenticates() && !a.AllowUnauthenticated && !a.knownHost(r.Host) {
		// A page whose own name has been pointed at loopback would pass for Berth's own.
		return fault.New(fault.KindForbidden,
			"the Host %.100q is not loopback's; if it is yours, list it in --allowed-hosts", r.Host)
	}
	switch {
	case level == Admin && a.AdminToken == "":
		return fault.New(fault.KindForbidden,
			"changes to models are off: start Berth with an admin token (--admin-token-file)")
	case level == Admin && !bears(r, a.AdminToken):
		return fault.New(fault.KindUnauthenticated, "changes to models need the admin token, as Authorization: Bearer")
	case level == Caller && a.authenticates() && !a.isCaller(r):
		return fault.New(fault.KindUnauthenticated, "send the token as Authorization: Bearer, or a client certificate")
	}
	return nil
}

func (a *Access) isCaller(r *http.Request) bool {
	hasCertificate := r.TLS != nil && len(r.TLS.VerifiedChains) > 0
	return hasCertificate || bears(r, a.Token) || bears(r, a.AdminToken)
}

func (a *Access) knownHost(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	if _, err := netip.ParseAddr(name); err == nil {
		return true // an address cannot be pointed elsewhere
	}
	same := func(known string) bool { return strings.EqualFold(known, strings.TrimSuffix(name, ".")) }
	return same("localhost") || slices.ContainsFunc(a.AllowedHosts, same)
}

func bears(r *http.Request, token string) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(token))
	return token != "" && strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(got[:], want[:]) == 1
}
