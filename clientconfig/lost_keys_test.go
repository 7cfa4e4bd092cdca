package clientconfig_test

import (
	"strings"
	"testing"

	"github.com/kgroups/kgroups/clientconfig"
)

func TestALostGuardIsAnError(t *testing.T) {
	const (
		guard    = "kgroups.read.only=true\n"
		joined   = "would have no effect: it is joined to the text before it"
		inFront  = "would have no effect: other text stands in front"
		password = "ssl.key.password=" + secret
	)
	utf16 := "\xff\xfe" + strings.Join(strings.Split("client.id=a\n", ""), "\x00") + "\x00"
	for _, c := range []struct{ text, want string }{
		{"client.id=a\n" + password + guard, "kgroups.read.only (line 2) " + joined},
		{password + "kgroups.cluster.id=P", "kgroups.cluster.id (line 1) " + joined},
		{password + "kgroups.proxy=socks5://ops:" + secret + "@a:1", "kgroups.proxy (line 1) " + joined},
		{password + "kgroups.connect.to=a:1=b:1", "kgroups.connect.to (line 1) " + joined},
		{password + "kgroups.read.only: true", joined},
		{password + "kgroups.cluster.id P", joined},
		{password + `\n` + guard, joined},
		{"sasl.password=" + secret + "#" + guard, joined},
		{plainLogin + strings.TrimSpace(plainJAAS(secret)) + guard, "(line 3) " + joined},
		{"a=b \\\n  ;" + guard, "(line 2) " + joined},
		{"kgroups.cluster.id=P" + guard, joined},
		{"# production" + guard, joined},
		{`#password="` + secret + `";` + guard, joined},
		{"#kgroups.read.only=false" + guard, joined},
		{"consumer." + guard, joined},
		{password + "\\\n" + guard, "(line 2) would have no effect: line 1 ends in a backslash"},
		{"a=b\r\n" + password + " \\\r\n  " + guard, "(line 3) would have no effect: line 2 ends in a backslash"},
		{"export " + guard, "(line 1) would have no effect: 'export' stands in front"},
		{"export KGROUPS_READ_ONLY=true", "'export' stands in front"},
		{"sasl.username=ops\nset " + guard, "(line 2) would have no effect: 'set' stands in front"},
		{"- kgroups.read.only: true", inFront},
		{password + " " + guard, inFront},
		{guard + "kgroups.read.only=false", "(line 1) would have no effect: line 2 gives it another value"},
		{"sasl.username=a\nkgroups.cluster.id=P\nkgroups.cluster.id=Q", "line 3 gives it another value"},
		{utf16 + "kgroups.read.only=true\r\n", "(line 2) would have no effect: it was added as UTF-8"},
	} {
		t.Log(c.text)
		_, err := tryLoad(t, c.text, nil)
		wantError(t, err, c.want)
		_, err = clientconfig.Summarize(write(t, "client.properties", c.text), clientconfig.Options{})
		wantError(t, err, c.want)
	}
}

func TestSoundFilesThatMentionAGuardOpen(t *testing.T) {
	const guard = "kgroups.read.only=true"
	for text, readOnly := range map[string]bool{
		"#" + guard:                            false,
		"  ## " + guard:                        false,
		"!" + guard:                            false,
		"; " + guard:                           false,
		"// " + guard:                          false,
		"# export " + guard:                    false,
		"# To guard it, add " + guard:          false,
		"# Use `" + guard + "`":                false,
		"# Guarded (" + guard + ").":           false,
		"a=b # " + guard:                       false,
		"a=b\\\n#" + guard:                     false,
		"client.id=kgroups.read.only":          false,
		"bootstrap.servers=kgroups-readonly:1": false,
		"a=/etc/kgroups.read.only.jks":         false,

		" \tkgroups.read.only : true":        true,
		"kgroups.read.only true":             true,
		"kgroups.read.only=\\\n  true":       true,
		"\\\n" + guard:                       true,
		"a=C:\\\\\n" + guard:                 true,
		"a=b\\\n\n" + guard:                  true,
		"# C:\\\n" + guard:                   true,
		"sasl.password=a\\\n" + guard:        true, // kcat continues no line
		"\ufeff" + guard + "\r" + guard:      true,
		"kgroups.read.only=false\n" + guard:  true,
		"#kgroups.read.only=false\n" + guard: true,
	} {
		config, err := tryLoad(t, text, nil)
		if err != nil || config.Guards.ReadOnly != readOnly {
			t.Errorf("%q: have %+v, %v; want read-only %t", text, config, err, readOnly)
		}
	}
}
