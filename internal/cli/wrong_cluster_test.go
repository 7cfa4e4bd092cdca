package cli

import (
	"strings"
	"testing"
)

func TestWhichServersDisagree(t *testing.T) {
	for _, c := range []struct{ file, inUse, want string }{
		{"", "a:1", ""},
		{"a:1,b:1", "b:1,a:1", ""},
		{"a:1,b:1", "b:1,c:1", ""},
		{"SSL://Kafka.Example.:9092", "kafka.example", ""},
		{"localhost:1", "127.0.0.1:1", ""},
		{"[2001:db8:0::1]:1", "[2001:DB8::1]:01", ""},
		{"a:1", "a:2", "a:1"},
		{"a:1,b:1", "c:1", "a:1,b:1"},
		{"user:secret@a:1", "c:1", "a list that is not valid"},
	} {
		inUse, err := parseServers(c.inUse)
		if got := overruledServers(strings.Fields(c.file), inUse); err != nil || got != c.want {
			t.Errorf("%s beside %s: have %q, %v; want %q", c.file, c.inUse, got, err, c.want)
		}
	}
}
