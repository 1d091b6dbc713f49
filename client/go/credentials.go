package uiwire

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
)

// Credentials are what to present to the service. All of it is optional.
type Credentials struct {
	Token     string // UIWIRE_TOKEN
	TokenFile string // UIWIRE_TOKEN_FILE: holds the token, if that is empty.
	CAFile    string // UIWIRE_TLS_CA: trusted in place of the system's roots.
	CertFile  string // UIWIRE_TLS_CERT: for mutual TLS, with KeyFile.
	KeyFile   string // UIWIRE_TLS_KEY

	// UIWIRE_TLS, 1 or 0. Nil means TLS for https://, if any of the three files
	// above is named, or if a token would otherwise leave this host in the clear.
	TLS *bool
}

// CredentialsFromEnvironment reads the variables named in [Credentials].
func CredentialsFromEnvironment() Credentials {
	c := Credentials{
		Token:     os.Getenv("UIWIRE_TOKEN"),
		TokenFile: os.Getenv("UIWIRE_TOKEN_FILE"),
		CAFile:    os.Getenv("UIWIRE_TLS_CA"),
		CertFile:  os.Getenv("UIWIRE_TLS_CERT"),
		KeyFile:   os.Getenv("UIWIRE_TLS_KEY"),
	}
	if value := os.Getenv("UIWIRE_TLS"); value != "" {
		c.TLS = new(value != "0")
	}
	return c
}

func (c Credentials) dialOptions(address endpoint) ([]grpc.DialOption, error) {
	if (c.CertFile == "") != (c.KeyFile == "") {
		return nil, errors.New("a client certificate and its key go together")
	}
	var err error
	read := func(what, path string) []byte {
		if path == "" || err != nil {
			return nil
		}
		contents, failure := os.ReadFile(path)
		if failure != nil || len(contents) == 0 {
			err = fmt.Errorf("the %s file %s is missing, unreadable or empty", what, path)
		}
		return contents
	}
	token := c.Token
	if token == "" {
		token = string(read("token", c.TokenFile))
	}
	ca, cert, key := read("CA", c.CAFile), read("certificate", c.CertFile), read("key", c.KeyFile)
	if err != nil {
		return nil, err
	}
	token = strings.TrimSpace(token)
	if strings.ContainsFunc(token, func(r rune) bool { return r < '!' || r > '~' }) {
		return nil, errors.New("a token is one word of printable ASCII")
	}

	useTLS, err := c.usesTLS(address, token != "")
	if err != nil {
		return nil, err
	}
	transport := insecure.NewCredentials()
	if useTLS {
		if transport, err = c.secureTransport(ca, cert, key); err != nil {
			return nil, err
		}
	}
	options := []grpc.DialOption{grpc.WithTransportCredentials(transport)}
	if token != "" {
		options = append(options, grpc.WithPerRPCCredentials(bearerToken(token)))
	}
	return options, nil
}

func (c Credentials) secureTransport(ca, cert, key []byte) (credentials.TransportCredentials, error) {
	config := &tls.Config{}
	if ca != nil {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(ca) {
			return nil, fmt.Errorf("the CA file %s has no PEM certificate", c.CAFile)
		}
	}
	if cert != nil {
		pair, err := tls.X509KeyPair(cert, key)
		if err != nil {
			return nil, fmt.Errorf("%s and %s: %w", c.CertFile, c.KeyFile, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return credentials.NewTLS(config), nil
}

func (c Credentials) usesTLS(address endpoint, hasToken bool) (bool, error) {
	var need string
	switch {
	case c.TLS != nil && *c.TLS:
		need = "UIWIRE_TLS=1 asks for it"
	case c.TLS != nil && address.scheme == "https://":
		return false, errors.New("the address starts with https://, but UIWIRE_TLS=0 turns TLS off")
	case c.TLS != nil:
		return false, nil
	case c.CAFile != "":
		need = "UIWIRE_TLS_CA names a CA"
	case c.CertFile != "":
		need = "UIWIRE_TLS_CERT names a certificate"
	case hasToken && !address.onThisHost:
		need = "the token would leave this host in the clear; use https://, or allow that with UIWIRE_TLS=0"
	default:
		return address.scheme == "https://", nil
	}
	if address.scheme == "http://" {
		return false, errors.New("the address starts with http://, which has no TLS, but " + need)
	}
	return true, nil
}

type bearerToken string

func (t bearerToken) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + string(t)}, nil
}

// RequireTransportSecurity is false because dialOptions has already decided.
func (bearerToken) RequireTransportSecurity() bool { return false }
