package tunnel_test

import (
	"fmt"
	"maps"
	"net"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

func TestBrokersWithInnerNames(t *testing.T) {
	t.Parallel()
	open, closed := startSOCKS(t), startSOCKS(t, "-u", "ops", "-P", secret+"@/ x")
	s, o := startSite(t), operator{t.TempDir()}
	const partitions = 6 // so that every broker leads some
	s.CreateTopic(t, "orders", partitions)
	s.Produce(t, "orders", 9, kafkatest.Partitions(partitions)...)
	allAt := func(offset int64) map[int32]int64 {
		offsets := map[int32]int64{}
		for partition := range int32(partitions) {
			offsets[partition] = offset
		}
		return offsets
	}

	login := "socks5://ops:" + secret + "%40%2F%20x@" + closed
	redirects := each.Map(s.inner, func(address string) string { return address + "=" + onLoopback(address) })
	bootstrap := "--bootstrap-server " + s.inner[0]
	o.name(t, "forwarded", "bootstrap.servers="+s.inner[0]+"\nkgroups.connect.to="+strings.Join(redirects, ", "))
	o.name(t, "proxied", "bootstrap.servers="+s.inner[0]+"\nkgroups.proxy="+login)
	o.name(t, "stale", "bootstrap.servers="+s.inner[0]+"\nkgroups.proxy=socks5://ops:wrong-"+secret+"@"+closed)
	for name, flags := range map[string]string{
		"connect-to":       bootstrap + " --connect-to " + strings.Join(redirects, " --connect-to "),
		"proxy":            bootstrap + " --proxy socks5://" + open,
		"proxy-with-login": bootstrap + " --proxy " + login,
		"both": "--bootstrap-server door.invalid:1 --connect-to door.invalid:1=" + s.inner[1] +
			" --proxy socks5h://" + open,
		"connect-to-key": "--cluster forwarded",
		"proxy-key":      "--cluster proxied",
		"flag-over-key":  "--cluster stale --proxy socks5://" + open,
	} {
		t.Run(name, func(t *testing.T) {
			s.Commit(t, name, "orders", allAt(4))
			o.run(t, flags+" --list --debug", 0, clitest.Stdout(name+"\n"), clitest.Stderr(s.inner[:3]...))
			o.run(t, flags+" --describe --group "+name+" --json", 0, clitest.Field("groups.totalLag", 30))
			r := o.run(t, flags+" --reset-offsets --group "+name+" --all-topics --to-latest --execute --json", 0)
			if have := s.Committed(t, name, "orders"); !maps.Equal(have, allAt(9)) {
				t.Fatalf("after the reset: %v", have)
			}
			undo := strings.Replace(after(r.Stderr, "To undo: kgroups "), "PASSWORD", secret+"%40%2F%20x", 1)
			o.run(t, undo, 0)
			if have := s.Committed(t, name, "orders"); !maps.Equal(have, allAt(4)) {
				t.Fatalf("after the undo: %v", have)
			}
		})
	}
	o.run(t, "--list-clusters", 0, clitest.Stdout("3 redirects", "socks5://ops:PASSWORD@"+closed))
	o.run(t, "--list-clusters --json", 0, clitest.Stdout(`"from": "`+s.inner[2], "socks5://ops:PASSWORD@"+closed))
}

func TestBrokenTunnelsAreExplained(t *testing.T) {
	t.Parallel()
	socks, nobody := startSOCKS(t, "-u", "ops", "-P", secret), fmt.Sprint("127.0.0.1:", kafkatest.FreePort(t))
	broker := fmt.Sprint(innerName(0), ":", kafkatest.FreePort(t))
	for flags, cause := range map[string]string{
		"--connect-to " + broker + "=" + nobody: "cannot reach " + nobody + ", which stands in for " +
			broker,
		"--proxy socks5://ops:" + secret + "@" + nobody:      "cannot reach the proxy at " + nobody,
		"--proxy socks5://ops:" + secret + "@" + socks:       "made no connection to " + broker,
		"--proxy socks5://ops:" + secret + "-wrong@" + socks: "refused the user or the password",
		"--proxy socks5://" + socks:                          "wants a login",
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			r := operator{}.run(t, "--list --debug --json --bootstrap-server "+broker+" "+flags, 1,
				clitest.Stderr(cause), clitest.Stdout(`"code": "connection-failed"`))
			if strings.Contains(r.Stderr, "security.protocol") || strings.Contains(r.Stderr, "advertise") {
				t.Errorf("the broker is blamed:\n%s", r)
			}
		})
	}
}

func TestMisplacedProxyURLsAreNotRepeated(t *testing.T) {
	t.Parallel()
	const url = "socks5://ops:" + secret + "@127.0.0.1:1"
	for _, flags := range []string{
		url, "–proxy=" + url, "--prxy " + url, "--proxy " + url + " --proxy " + url, "--proxy " + url + " " + url,
		"--connect-to " + url, "--connect-to a:1=b:1 " + url, "--timeout " + url, "--bootstrap-server " + url,
		"--cluster " + url,
		"--proxy socks5://ops:a " + secret + "@127.0.0.1:1", "--proxy ops:" + secret + "@127.0.0.1:1",
		"--proxy http" + url[6:],
		"--proxy socks5://ops:" + secret + "/x@127.0.0.1:1", "--proxy socks5://ops:" + secret,
		"--proxy socks5://" + secret + "@127.0.0.1:1",
	} {
		operator{t.TempDir()}.run(t, "--list "+flags, 2)
	}
}

func TestTheSuggestedFlagReachesALoneBroker(t *testing.T) {
	t.Parallel()
	kafkatest.SkipIfShort(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	advertised := fmt.Sprint("127.0.0.1:", kafkatest.FreePort(t))
	fake, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.ListenFn(func(string, string) (net.Listener, error) {
		return misadvertised{listener, advertised}, nil
	}))
	must(t, err)
	defer fake.Close()
	line := "--list --bootstrap-server " + listener.Addr().String()
	r := operator{}.run(t, line, 1,
		clitest.Stderr("--connect-to "+advertised+"="+listener.Addr().String(), "--proxy socks5://"))
	operator{}.run(t, line+" "+after(r.Stderr, "add: "), 0)
}

func TestFlagsAreSuggestedForEachBrokerOutOfReach(t *testing.T) {
	t.Parallel()
	proxy := kafkatest.Fake(t).Proxy(t, 0)
	proxy.Refuse(t, 1)
	proxy.Refuse(t, 2)
	r := operator{}.run(t, "--list --timeout 5000 --bootstrap-server "+proxy.Addr(0), 1,
		clitest.Stderr("--connect-to "+proxy.Addr(1)+"=localhost:PORT",
			"--connect-to "+proxy.Addr(2)+"=localhost:PORT"))
	if strings.Count(r.Stderr, "--connect-to") != 2 {
		t.Errorf("want no flag for the broker that answered:\n%s", r)
	}
}
