// Package guard decides which requests the server takes: by who sends them, and by how busy it is.
package guard

import (
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/pflag"

	"github.com/berth/berth/serve/fault"
)

// Access is who may call. The zero value lets anyone on loopback call, and nobody change models.
type Access struct {
	Token, AdminToken         string
	TLSCert, TLSKey, ClientCA string
	AllowUnauthenticated      bool
	AllowedHosts              []string

	tokenFile, adminTokenFile string
}

// Flags binds the settings.
func (a *Access) Flags(f *pflag.FlagSet) {
	f.StringVar(&a.Token, "token", "", "bearer token that callers must send; prefer the variable or the file, which other users cannot see")
	f.StringVar(&a.tokenFile, "token-file", "", "file that holds that token")
	f.StringVar(&a.AdminToken, "admin-token", "", "another bearer token, for changes to models; without it they are off")
	f.StringVar(&a.adminTokenFile, "admin-token-file", "", "file that holds that token")
	f.StringVar(&a.TLSCert, "tls-cert", "", "PEM certificate to serve HTTPS with; it is read again when it is renewed")
	f.StringVar(&a.TLSKey, "tls-key", "", "its PEM key")
	f.StringVar(&a.ClientCA, "client-ca", "", "PEM authority whose client certificates are accepted in place of the token")
	f.BoolVar(&a.AllowUnauthenticated, "allow-unauthenticated", false, "listen beyond loopback with no token and no client certificates")
	f.StringSliceVar(&a.AllowedHosts, "allowed-hosts", nil, "further names by which an unauthenticated server on loopback may be called")
}

func (a *Access) authenticates() bool { return a.Token != "" || a.ClientCA != "" }

// Prepare reads the token files, and refuses settings that are unsafe for an address.
func (a *Access) Prepare(address net.Addr) error {
	for token, path := range map[*string]string{&a.Token: a.tokenFile, &a.AdminToken: a.adminTokenFile} {
		if path != "" {
			text, err := os.ReadFile(path)
			if *token = strings.TrimSpace(string(text)); err != nil || *token == "" {
				return errors.Join(fmt.Errorf("%s holds no token", path), err)
			}
		}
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
		return fmt.Errorf("%s is beyond loopback, and anyone could call it: set BERTH_TOKEN, --token-file or --client-ca, or else --allow-unauthenticated", address)
	}
	return nil
}

// TLS returns the server's TLS settings, or nil for plain HTTP.
func (a *Access) TLS() (*tls.Config, error) {
	if a.TLSCert == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(a.TLSCert, a.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("reading the TLS certificate: %w", err)
	}
	var mu sync.Mutex
	read := time.Now()
	config := &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(read) > time.Minute {
			// Halfway through a renewal the files may not match, and the old pair is still good.
			if renewed, err := tls.LoadX509KeyPair(a.TLSCert, a.TLSKey); err == nil {
				certificate, read = renewed, time.Now()
			}
		}
		return new(certificate), nil
	}}
	if a.ClientCA != "" {
		pem, err := os.ReadFile(a.ClientCA)
		// Probes and callers with a token have no certificate, so one is checked only if it is sent.
		if config.ClientCAs, config.ClientAuth = x509.NewCertPool(), tls.VerifyClientCertIfGiven; !config.ClientCAs.AppendCertsFromPEM(pem) {
			return nil, errors.Join(fmt.Errorf("%s holds no PEM certificate", a.ClientCA), err)
		}
	}
	return config, nil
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
		return fault.New(http.StatusForbidden, "a page from another site may not call Berth")
	}
	if !a.authenticates() && !a.AllowUnauthenticated && !a.knownHost(r.Host) {
		// A page whose own name has been pointed at loopback would pass for Berth's own.
		return fault.New(http.StatusForbidden, "the Host %.100q is not loopback's; if it is yours, list it in --allowed-hosts", r.Host)
	}
	switch {
	case level == Admin && a.AdminToken == "":
		return fault.New(http.StatusForbidden, "changes to models are off: start Berth with an admin token (--admin-token-file)")
	case level == Admin && !bears(r, a.AdminToken):
		return fault.New(http.StatusUnauthorized, "changes to models need the admin token, as Authorization: Bearer")
	case level != Caller || !a.authenticates() || r.TLS != nil && len(r.TLS.VerifiedChains) > 0 || bears(r, a.Token) || bears(r, a.AdminToken):
		return nil
	}
	return fault.New(http.StatusUnauthorized, "send the token as Authorization: Bearer, or a client certificate")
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
