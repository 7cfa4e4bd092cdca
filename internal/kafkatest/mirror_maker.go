package kafkatest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// mirrorMakerVersion does not follow the brokers', since MirrorMaker is only their client.
const mirrorMakerVersion = "4.1.1"

const mirrorMakerConfig = `clusters=source,target
source.bootstrap.servers=%s
target.bootstrap.servers=%s
source->target.enabled=true
source->target.topics=%s
replication.factor=1
checkpoints.topic.replication.factor=1
heartbeats.topic.replication.factor=1
offset-syncs.topic.replication.factor=1
offset.storage.replication.factor=1
status.storage.replication.factor=1
config.storage.replication.factor=1
scheduled.rebalance.max.delay.ms=0
`

// StartMirrorMaker runs Kafka's MirrorMaker 2, which copies the topics that match a pattern under the prefix "source.".
// Its settings are the defaults, but for a single broker and for taking over at once from an earlier process.
func StartMirrorMaker(t testing.TB, source, target *Cluster, topics string) *Process {
	t.Helper()
	jars, err := fetchJars("connect-mirror-"+mirrorMakerVersion,
		fmt.Sprintf(appPom, "connect-mirror", mirrorMakerVersion))
	must(t, err)
	dir := t.TempDir()
	config, logPath := filepath.Join(dir, "mm2.properties"), filepath.Join(dir, "mm2.log")
	text := fmt.Appendf(nil, mirrorMakerConfig, source.Bootstrap(), target.Bootstrap(), topics)
	must(t, os.WriteFile(config, text, 0o600))
	log, err := os.Create(logPath)
	must(t, err)
	defer func() { _ = log.Close() }()

	release := Distribution{Version: mirrorMakerVersion, Classpath: jars}
	cmd := release.Java("org.apache.kafka.connect.mirror.MirrorMaker", config, "--clusters", "target")
	cmd.Stdout, cmd.Stderr = log, log
	process, err := Start(cmd)
	must(t, err)
	t.Cleanup(func() {
		process.Kill()
		if t.Failed() {
			text, _ := os.ReadFile(logPath)
			t.Logf("the end of MirrorMaker's log:\n%s", text[max(0, len(text)-3000):])
		}
	})
	return process
}
