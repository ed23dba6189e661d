package guard

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"
)

// TLS returns the server's TLS settings, or nil for plain HTTP.
func (a *Access) TLS() (*tls.Config, error) {
	if a.TLSCert == "" {
		return nil, nil
	}
	pair := &keyPair{certFile: a.TLSCert, keyFile: a.TLSKey}
	if err := pair.load(); err != nil {
		return nil, fmt.Errorf("reading the TLS certificate: %w", err)
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: pair.get}
	if a.ClientCA == "" {
		return config, nil
	}
	// Probes and callers with a token have no certificate, so one is checked only if it is sent.
	config.ClientAuth = tls.VerifyClientCertIfGiven
	config.ClientCAs = x509.NewCertPool()
	pem, err := os.ReadFile(a.ClientCA)
	if !config.ClientCAs.AppendCertsFromPEM(pem) {
		return nil, errors.Join(fmt.Errorf("%s holds no PEM certificate", a.ClientCA), err)
	}
	return config, nil
}

// keyPair is a certificate that is read again once a minute, in case it has been renewed.
type keyPair struct {
	certFile, keyFile string

	mu          sync.Mutex
	certificate *tls.Certificate
	loaded      time.Time
}

func (p *keyPair) load() error {
	certificate, err := tls.LoadX509KeyPair(p.certFile, p.keyFile)
	if err != nil {
		return err
	}
	p.certificate = &certificate
	p.loaded = time.Now()
	return nil
}

func (p *keyPair) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.loaded) > time.Minute {
		_ = p.load() // halfway through a renewal the files may not match, and the old pair is still good
	}
	return p.certificate, nil
}
