package kubernetes

import (
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

const (
	plainLogin   = "org.apache.kafka.common.security.plain.PlainLoginModule required "
	offsetsTopic = "__consumer_offsets"
	partitions   = 4
)

// startKafka returns a broker with the authorizer, and the client.properties of the user roster, who has no ACL yet.
func startKafka(t *testing.T) (*kafkatest.Cluster, string) {
	c := kafkatest.StartReal(t, kafkatest.RealOptions{
		Listeners: map[string]string{"LOGIN": "SASL_PLAINTEXT"},
		Properties: map[string]string{
			"authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
			"super.users":           "User:ANONYMOUS",

			"listener.name.login.sasl.enabled.mechanisms": "PLAIN",
			"listener.name.login.plain.sasl.jaas.config":  plainLogin + `user_roster="trial";`,
		},
	})
	return c, fmt.Sprintf("bootstrap.servers=%s\nsecurity.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\n"+
		"sasl.jaas.config=%s\n", c.Brokers[0].Listeners["LOGIN"], plainLogin+`username="roster" password="trial";`)
}

func onGroup(name string, op kadm.ACLOperation) *kadm.ACLBuilder {
	return forRoster(op).Groups(name)
}

func onTopic(name string, op kadm.ACLOperation) *kadm.ACLBuilder {
	return forRoster(op).Topics(name)
}

func forRoster(op kadm.ACLOperation) *kadm.ACLBuilder {
	return kadm.NewACLs().Allow("User:roster").AllowHosts("*").Operations(op).
		ResourcePatternType(kadm.ACLPatternLiteral)
}

// setACLs replaces all ACLs, and waits until the broker has just these.
func setACLs(t *testing.T, c *kafkatest.Cluster, acls ...*kadm.ACLBuilder) {
	t.Helper()
	ctx := kafkatest.Context(t)
	all := kadm.NewACLs().AnyResource().Allow().AllowHosts().Operations(kadm.OpAny).
		ResourcePatternType(kadm.ACLPatternAny)
	await := func(want int) {
		kafkatest.Eventually(t, func() error {
			found, err := c.Admin.DescribeACLs(ctx, all)
			if err == nil && len(found[0].Described) != want {
				err = fmt.Errorf("the ACLs are %+v", found)
			}
			return err
		})
	}
	_, err := c.Admin.DeleteACLs(ctx, all)
	must(t, err)
	await(0)
	for _, acl := range acls {
		_, err := c.Admin.CreateACLs(ctx, acl)
		must(t, err)
	}
	await(len(acls))
}

// application is a group of Java consumers, named after their pods, on a topic of the group's name.
type application struct {
	*kafkatest.Cluster
	name      string
	protocol  kafkatest.Protocol
	consumers map[string]*kafkatest.Consumer
}

func (a *application) start(t *testing.T, pods ...string) {
	t.Helper()
	for _, pod := range pods {
		a.consumers[pod] = a.Consume(t, kafkatest.ConsumerOptions{Library: kafkatest.Java, Protocol: a.protocol,
			Group: a.name, Topic: a.name, InstanceID: pod})
	}
}

// members returns the member ids by instance id.
func (a *application) members(t *testing.T) map[string]string {
	ids := map[string]string{}
	for _, m := range a.Describe(t, a.name).Members {
		ids[m.InstanceID] = m.ID
	}
	return ids
}

// expectLoss fails unless just the given pods have left the group since before, and the others have kept their member
// ids.
func (a *application) expectLoss(t *testing.T, before map[string]string, lost ...string) {
	t.Helper()
	after := a.members(t)
	for pod, id := range before {
		if slices.Contains(lost, pod) {
			id = ""
		}
		if after[pod] != id {
			t.Fatalf("want only %v gone from %v, have %v", lost, before, after)
		}
	}
}
