package connect

import (
	"strings"
	"testing"
)

func TestWhichServersDisagree(t *testing.T) {
	for _, c := range []struct{ file, variable, want string }{
		{"", "a:1", ""},
		{"a:1,b:1", "b:1,a:1", ""},
		{"a:1,b:1", "b:1", ""},
		{"SSL://Kafka.Example.:9092", "kafka.example", ""},
		{"localhost:1", "127.0.0.1:1", ""},
		{"[2001:db8:0::1]:1", "[2001:DB8::1]:01", ""},
		{"a:1", "a:2", "names a:2, but FILE is for a:1"},
		{"a:1,b:1", "b:1,c:1", "names c:1, but FILE is for a:1,b:1"},
		{"user:secret", "c:1", "names c:1, but FILE is for a list that is not valid"},
	} {
		servers, err := parseServers(c.variable)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		err = checkServersOfVariable(servers, strings.Fields(c.file), "FILE")
		if err != nil {
			got = strings.TrimPrefix(err.Error(), "KGROUPS_BOOTSTRAP_SERVER ")
		}
		if got != c.want {
			t.Errorf("%s beside %s: have %q, want %q", c.file, c.variable, got, c.want)
		}
	}
}
