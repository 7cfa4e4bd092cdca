package clientconfig_test

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
)

func TestKcatValuesAreTakenAsTheyAre(t *testing.T) {
	login := func(password string) string {
		return plainLogin + "sasl.password=" + password + "\r\nsasl.username=ops\n"
	}
	for text, want := range map[string]string{
		login(`left\right`): `left\right`,
		login(`a\\b\users`): `a\\b\users`,
		login(`ends\`):      `ends\`,
		login("grüße"):      "grüße",
		login(`a\=b\:c#d`):  "a=b:c#d",
		// One of Java's keys brings Java's rules.
		login(`a\\b\u00fc`) + "config.providers=": `a\bü`,
	} {
		if got, err := firstMessage(t, load(t, text, nil), "broker:9092"); got != "\x00ops\x00"+want {
			t.Errorf("%q: sent %q, %v; want %s", text, got, err, want)
		}
	}
	wantError(t, load(t, login(secret+`\\`), nil).Explain(kerr.SaslAuthenticationFailed),
		"sasl.password has a backslash")
	config := load(t, login("grüße"), nil)
	if err := config.Explain(kerr.SaslAuthenticationFailed); strings.Contains(err.Error(), "Latin-1") {
		t.Errorf("the encoding is blamed: %v", err)
	}
}
