package guard

import (
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"math/big"
	"testing"
	"time"
)

// writePair writes a certificate with a serial number, and its key.
func writePair(t *testing.T, serial int64) (certFile, keyFile string) {
	t.Helper()
	public, private, keyErr := ed25519.GenerateKey(nil)
	template := &x509.Certificate{SerialNumber: big.NewInt(serial)}
	certificate, certErr := x509.CreateCertificate(nil, template, template, public, private)
	key, encodeErr := x509.MarshalPKCS8PrivateKey(private)
	if err := errors.Join(keyErr, certErr, encodeErr); err != nil {
		t.Fatal(err)
	}
	return writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))),
		writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
}

func TestTLSSettings(t *testing.T) {
	cert, key := writePair(t, 1)
	if config, err := new(Access).TLS(); config != nil || err != nil {
		t.Errorf("with no certificate: %v, %v", config, err)
	}
	config, err := (&Access{TLSCert: cert, TLSKey: key, ClientCA: cert}).TLS()
	if err != nil || config.ClientAuth != tls.VerifyClientCertIfGiven {
		t.Errorf("with an authority: %v, %v", config, err)
	}
	for why, access := range map[string]Access{
		"reading the TLS certificate": {TLSCert: cert, TLSKey: cert},
		"holds no PEM certificate":    {TLSCert: cert, TLSKey: key, ClientCA: key},
	} {
		if _, err := access.TLS(); !hasText(err, why) {
			t.Errorf("got %v, want %s", err, why)
		}
	}
}

func TestARenewedCertificateIsServedOnceBothFilesMatch(t *testing.T) {
	pair := new(keyPair)
	check := func(when string, want int64) {
		if certificate, _ := pair.get(nil); certificate.Leaf.SerialNumber.Int64() != want {
			t.Errorf("%s: the serial number is %v, want %d", when, certificate.Leaf.SerialNumber, want)
		}
	}
	pair.certFile, pair.keyFile = writePair(t, 1)
	check("at first", 1)
	renewedCert, renewedKey := writePair(t, 2)
	pair.loaded = time.Time{}
	pair.certFile = renewedCert
	check("halfway", 1)
	pair.keyFile = renewedKey
	check("afterwards", 2)
}
