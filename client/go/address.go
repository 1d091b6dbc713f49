package uiwire

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

// An endpoint is a parsed address.
type endpoint struct {
	target     string // For gRPC.
	scheme     string // "http://", "https://", or another that says nothing about TLS.
	onThisHost bool
}

var (
	addressForm  = regexp.MustCompile(`^(https?://|dns:///)?([\w.-]+|\[[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*\])(?::(\d{1,5}))?/?$`)
	addressUser  = regexp.MustCompile(`(?s).*@`)
	addressQuery = regexp.MustCompile(`(?s)[?#].*`)
	defaultPorts = map[string]string{"http://": "80", "https://": "443"}
)

func parseAddress(text string) (endpoint, error) {
	if strings.HasPrefix(text, "unix:") && text != "unix:" {
		return endpoint{target: text, onThisHost: true}, nil
	}
	if parts := addressForm.FindStringSubmatch(strings.ToLower(text)); parts != nil && len(text) < 300 {
		scheme, host := parts[1], parts[2]
		if port, _ := strconv.Atoi(cmp.Or(parts[3], defaultPorts[scheme])); port >= 1 && port <= 65535 {
			return endpoint{fmt.Sprintf("dns:///%s:%d", host, port), scheme, isThisHost(host)}, nil
		}
	}
	// A user name, a query or a fragment may be a secret.
	shown := addressQuery.ReplaceAllString(addressUser.ReplaceAllString(text, "***@"), "?***")
	return endpoint{}, fmt.Errorf("the address '%s' is not HOST:PORT, http://HOST:PORT, https://HOST:PORT or unix:PATH", shown)
}

func isThisHost(host string) bool {
	switch host {
	// A connection to either of the last two stays on this host too.
	case "localhost", "[::1]", "0.0.0.0", "[::]":
		return true
	}
	ip, _ := netip.ParseAddr(host)
	return ip.Is4() && ip.IsLoopback()
}
