//go:build linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

const viewerConfig = `security.protocol=SASL_PLAINTEXT
sasl.mechanism=PLAIN
sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username="viewer" password="viewer";
`

// measureDeniedList lists as a user who may describe the offsets topic and one of two groups.
func (b *benchmark) measureDeniedList(t *testing.T) {
	const offsetsTopic = "__consumer_offsets"
	mayDescribe := func(resource kmsg.ACLResourceType, name string) kfake.ACL {
		return kfake.ACL{Resource: resource, Name: name, Pattern: kmsg.ACLResourcePatternTypeLiteral,
			Operation: kmsg.ACLOperationDescribe, Allow: true}
	}
	c := kafkatest.Fake(t, kfake.SeedTopics(50, offsetsTopic), kfake.SeedTopics(1, topicName(0)),
		kfake.EnableSASL(), kfake.EnableACLs(), kfake.Superuser("PLAIN", "admin", "admin"),
		kfake.User("PLAIN", "viewer", "viewer",
			mayDescribe(kmsg.ACLResourceTypeTopic, offsetsTopic), mayDescribe(kmsg.ACLResourceTypeGroup, groupName(0))))
	c.Client = c.NewClient(t, kgo.SASL(plain.Auth{User: "admin", Pass: "admin"}.AsMechanism()))
	c.Admin = kadm.NewClient(c.Client)
	for g := range 2 {
		c.Commit(t, groupName(g), topicName(0), map[int32]int64{0: 0})
	}
	config := filepath.Join(t.TempDir(), "client.properties")
	must(t, os.WriteFile(config, []byte(viewerConfig), 0o600))

	var probes atomic.Int64
	b.compare(t, fakeBroker, c, job{
		name:    jobDenied,
		title:   "`--list` as a user who may see one group",
		command: listAsUser,
		prepare: func(testing.TB) subject { return subject{file: config} },
		check: func(_ testing.TB, _ subject, out output) error {
			if strings.TrimSpace(out.stdout) != groupName(0) {
				return fmt.Errorf("it lists %q", out.stdout)
			}
			return nil
		},
		observe: func(call *kafkatest.Call) {
			if call.Key == kmsg.DescribeGroups {
				probes.Add(int64(len(call.Request().(*kmsg.DescribeGroupsRequest).Groups)))
			}
		},
		targets: []target{
			countAtMost("one denied probe at most", 1, func(traffic) int { return int(probes.Load()) }),
		},
	})
}
