package guard

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/serve/fault"
)

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// hasText reports whether an error holds some text or, for no text, whether there is none.
func hasText(err error, text string) bool {
	if err == nil {
		return text == ""
	}
	return text != "" && strings.Contains(err.Error(), text)
}

func TestPrepareRefusesUnsafeSettings(t *testing.T) {
	// Prepare only looks at an address, and listens on none.
	loopback, beyond := &net.TCPAddr{IP: net.IPv6loopback, Port: 1}, &net.TCPAddr{IP: net.IPv6zero, Port: 1}
	for name, test := range map[string]struct {
		access  Access
		address net.Addr
		why     string
	}{
		"open on loopback":       {Access{}, loopback, ""},
		"open beyond it":         {Access{}, beyond, "anyone could call it"},
		"only an admin token":    {Access{AdminToken: "a"}, beyond, "anyone could call it"},
		"a token":                {Access{Token: "a"}, beyond, ""},
		"open on purpose":        {Access{AllowUnauthenticated: true}, beyond, ""},
		"one token for both":     {Access{TokenFile: writeFile(t, " a\n"), AdminToken: "a"}, loopback, "must differ"},
		"an empty token file":    {Access{AdminTokenFile: writeFile(t, "\n")}, loopback, "holds no token"},
		"a certificate, no key":  {Access{TLSCert: "c"}, loopback, "go together"},
		"an authority, no HTTPS": {Access{ClientCA: "c"}, loopback, "needs them"},
	} {
		if err := test.access.Prepare(test.address); !hasText(err, test.why) {
			t.Errorf("%s: got %v, want %q", name, err, test.why)
		}
	}
}

func TestWhoMayUseARoute(t *testing.T) {
	const unknown = fault.KindUnauthenticated
	tokens, named := Access{Token: "caller", AdminToken: "admin"}, Access{AllowedHosts: []string{"berth.test"}}
	for name, test := range map[string]struct {
		access       Access
		level        Level
		host, bearer string
		certified    bool
		want         fault.Kind
	}{
		"a public route":               {access: tokens, level: Public},
		"no token":                     {access: tokens, level: Caller, want: unknown},
		"a wrong token":                {access: tokens, level: Caller, bearer: "x", want: unknown},
		"the token":                    {access: tokens, level: Caller, bearer: "caller"},
		"the admin token also calls":   {access: tokens, level: Caller, bearer: "admin"},
		"a client certificate":         {access: Access{ClientCA: "c"}, level: Caller, certified: true},
		"a caller is no admin":         {access: tokens, level: Admin, bearer: "caller", want: unknown},
		"a certificate is no admin":    {access: tokens, level: Admin, certified: true, want: unknown},
		"the admin":                    {access: tokens, level: Admin, bearer: "admin"},
		"no admin token was set":       {level: Admin, host: "localhost", want: fault.KindForbidden},
		"open, by address":             {level: Caller, host: "[::1]:8080"},
		"open, by another name":        {level: Public, host: "berth.test", want: fault.KindForbidden},
		"open, by a name that is ours": {access: named, level: Caller, host: "Berth.test.:8080"},
	} {
		request := httptest.NewRequestWithContext(t.Context(), "GET", "/", nil)
		request.Host = test.host
		request.Header.Set("Authorization", "Bearer "+test.bearer)
		if test.certified {
			request.TLS = &tls.ConnectionState{VerifiedChains: [][]*x509.Certificate{nil}}
		}
		if err := test.access.Check(request, test.level); fault.KindOf(err) != test.want {
			t.Errorf("%s: got %v, want the kind %d", name, err, test.want)
		}
	}
}
