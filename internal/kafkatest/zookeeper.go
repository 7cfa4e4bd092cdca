package kafkatest

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// startZooKeeper starts the ZooKeeper that an old release brings along, and returns its address.
func startZooKeeper(t testing.TB, jars Distribution, dir string, cleanup func(func())) string {
	t.Helper()
	port := FreePort(t)
	config := filepath.Join(dir, "zookeeper.properties")
	must(t, os.MkdirAll(dir, 0o700))
	const format = "dataDir=%s\nclientPortAddress=127.0.0.1\nclientPort=%d\ntickTime=500\nmaxSessionTimeout=60000\n" +
		"admin.enableServer=false\nforceSync=no\npreAllocSize=1024\n"
	must(t, os.WriteFile(config, fmt.Appendf(nil, format, dir, port), 0o600))
	var output strings.Builder
	cmd := jars.Java("-Dzookeeper.jmx.log4j.disable=true", "org.apache.zookeeper.server.ZooKeeperServerMain", config)
	cmd.Stdout, cmd.Stderr = &output, &output
	process, err := Start(cmd)
	must(t, err)
	cleanup(process.Kill)

	addr := fmt.Sprintf("127.0.0.1:%d", port)
	Eventually(t, func() error {
		if process.Exited() {
			t.Fatalf("ZooKeeper exited:\n%s", output.String())
		}
		conn, err := net.Dial("tcp", addr)
		if err == nil {
			conn.Close()
		}
		return err
	})
	return addr
}

// useZooKeeper turns the settings of a KRaft node into those of a broker on ZooKeeper.
func useZooKeeper(settings map[string]string, addr string) {
	settings["zookeeper.connect"], settings["broker.id"] = addr, settings["node.id"]
	settings["zookeeper.connection.timeout.ms"] = "60000"
	isController := func(listener string) bool { return strings.HasPrefix(listener, "CONTROLLER:") }
	listeners := slices.DeleteFunc(strings.Split(settings["listeners"], ","), isController)
	settings["listeners"] = strings.Join(listeners, ",")
	for _, key := range []string{"process.roles", "node.id", "controller.quorum.voters", "controller.listener.names"} {
		delete(settings, key)
	}
}
