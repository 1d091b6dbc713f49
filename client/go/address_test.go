package uiwire

import (
	"strings"
	"testing"
)

func TestAddresses(t *testing.T) {
	for text, want := range map[string]endpoint{
		"unix:/A":             {"unix:/A", "", true},
		"HTTPS://Lab/":        {"dns:///lab:443", "https://", false},
		"http://[::1]":        {"dns:///[::1]:80", "http://", true},
		"httpd:1":             {"dns:///httpd:1", "", false},
		"0.0.0.0:1":           {"dns:///0.0.0.0:1", "", true},
		"127.0.0.1.invalid:1": {"dns:///127.0.0.1.invalid:1", "", false},
		"unix:":               {},
		"lab":                 {},
		"lab:0":               {},
		"http://a:secret@b:1": {},
	} {
		got, err := parseAddress(text)
		if got != want || (err != nil) != (want == endpoint{}) || (err != nil && strings.Contains(err.Error(), "secret")) {
			t.Errorf("%s: got %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestABadKeepaliveIsRefused(t *testing.T) {
	for _, value := range []string{"0", "3601", "1.5", "2s"} {
		t.Setenv("UIWIRE_KEEPALIVE", value)
		if _, err := Connect(); err == nil || !strings.Contains(err.Error(), "UIWIRE_KEEPALIVE") {
			t.Errorf("%s: got %v", value, err)
		}
	}
}
