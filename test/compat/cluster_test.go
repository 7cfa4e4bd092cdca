package compat

import (
	"fmt"
	"io"
	"math"
	"net"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

func startCluster(t *testing.T) *kafkatest.Cluster {
	c := kafkatest.StartReal(t, kafkatest.RealOptions{Properties: map[string]string{
		"authorizer.class.name":          "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
		"allow.everyone.if.no.acl.found": "true",
		// A heartbeat is answered with its assignment.
		"group.consumer.assignment.interval.ms":  "0",
		"group.consumer.assignor.offload.enable": "false",
		"group.streams.assignor.offload.enable":  "false",
		"group.share.assignor.offload.enable":    "false",
		"group.coordinator.append.linger.ms":     "0",
		// The stand-in broker of createOfflineTopic is fenced only when it asks to be.
		"broker.session.timeout.ms": "600000",
	}})
	for topic, partitions := range map[string]int32{"orders": 3, "payments": 2, "retired": 1, longTopic: 12} {
		c.CreateTopic(t, topic, partitions)
	}

	// Each partition of orders ends at 10, and partition 0 starts at 3. Partition 1 of payments is empty.
	c.ProduceAt(t, time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), "orders", 4, 0, 1, 2)
	c.ProduceAt(t, time.Date(2020, 1, 2, 10, 0, 0, 100e6, time.UTC), "orders", 4, 0, 1, 2)
	c.ProduceAt(t, time.Now().Add(-2*time.Hour), "orders", 2, 0, 1, 2)
	c.Produce(t, "payments", 5, 0)
	var start kadm.Offsets
	start.AddOffset("orders", 0, 3, -1)
	deleted, err := c.Admin.DeleteRecords(kafkatest.Context(t), start)
	must(t, err)
	must(t, deleted.Error())

	forbidGroup(t, c, "forbidden")
	createOfflineTopic(t, c)
	return c
}

func forbidGroup(t *testing.T, c *kafkatest.Cluster, group string) {
	_, err := c.Admin.CreateACLs(kafkatest.Context(t), kadm.NewACLs().Deny("User:ANONYMOUS").DenyHosts("*").
		Groups(group).ResourcePatternType(kadm.ACLPatternLiteral).Operations(kadm.OpAll))
	must(t, err)
	kafkatest.Eventually(t, func() error {
		req := &kmsg.FindCoordinatorRequest{CoordinatorKeys: []string{group}}
		resp, err := req.RequestWith(kafkatest.Context(t), c.Client)
		if err == nil && resp.Coordinators[0].ErrorCode != kerr.GroupAuthorizationFailed.Code {
			err = fmt.Errorf("%s is still allowed", group)
		}
		return err
	})
}

// createOfflineTopic creates "offline", whose partition 1 has no leader. It lies on a
// broker that was registered with the controller and never ran, which spares a second JVM.
func createOfflineTopic(t *testing.T, c *kafkatest.Cluster) {
	const absentBroker = 1
	ctx := kafkatest.Context(t)
	cl, err := kgo.NewClient(kgo.SeedBrokers(c.Brokers[0].Listeners["CONTROLLER"]))
	must(t, err)
	defer cl.Close()
	controller := cl.SeedBrokers()[0]

	metadata, err := c.Admin.BrokerMetadata(ctx)
	must(t, err)
	versions, err := (&kmsg.ApiVersionsRequest{ClientSoftwareName: "compat", ClientSoftwareVersion: "1"}).
		RequestWith(ctx, c.Client)
	must(t, err)
	registration := &kmsg.BrokerRegistrationRequest{BrokerID: absentBroker, ClusterID: metadata.Cluster,
		PreviousBrokerEpoch: -1, IncarnationID: [16]byte{1}, LogDirs: [][16]byte{{2}},
		Listeners: []kmsg.BrokerRegistrationRequestListener{{Name: "PLAINTEXT", Host: "127.0.0.1",
			Port: uint16(kafkatest.FreePort(t))}}}
	for _, f := range versions.SupportedFeatures {
		registration.Features = append(registration.Features,
			kmsg.BrokerRegistrationRequestFeature{Name: f.Name, MinSupportedVersion: f.MinVersion,
				MaxSupportedVersion: f.MaxVersion})
	}
	registered, err := registration.RequestWith(ctx, controller)
	must(t, err)
	must(t, kerr.ErrorForCode(registered.ErrorCode))
	setFenced := func(fenced bool) {
		req := &kmsg.BrokerHeartbeatRequest{BrokerID: absentBroker, BrokerEpoch: registered.BrokerEpoch,
			CurrentMetadataOffset: math.MaxInt32, WantFence: fenced}
		resp, err := req.RequestWith(ctx, controller)
		must(t, err)
		must(t, kerr.ErrorForCode(resp.ErrorCode))
	}

	setFenced(false)
	creation := &kmsg.CreateTopicsRequest{TimeoutMillis: 60000,
		Topics: []kmsg.CreateTopicsRequestTopic{{Topic: "offline", NumPartitions: -1, ReplicationFactor: -1,
			ReplicaAssignment: []kmsg.CreateTopicsRequestTopicReplicaAssignment{{Partition: 0, Replicas: []int32{0}},
				{Partition: 1, Replicas: []int32{absentBroker}}}}}}
	created, err := creation.RequestWith(ctx, controller)
	must(t, err)
	must(t, kerr.ErrorForCode(created.Topics[0].ErrorCode))
	setFenced(true)
	kafkatest.Eventually(t, func() error {
		topics, err := c.Admin.ListTopics(ctx)
		if err == nil && topics["offline"].Partitions[1].Leader != -1 {
			err = fmt.Errorf("offline:1 is not leaderless: %+v", topics["offline"])
		}
		return err
	})
	c.Produce(t, "offline", 2, 0)
}

// serveOnDefaultPort leads port 9092 of a free loopback address to the broker, and returns that host.
func serveOnDefaultPort(t *testing.T, broker string) string {
	for n := 1; n < 255; n++ {
		host := fmt.Sprintf("127.0.0.%d", n)
		listener, err := net.Listen("tcp", host+":9092")
		if err != nil {
			continue
		}
		t.Cleanup(func() { listener.Close() })
		go func() {
			for {
				client, err := listener.Accept()
				if err != nil {
					return
				}
				go forward(client, broker)
			}
		}()
		return host
	}
	t.Fatal("port 9092 is taken on all of loopback")
	return ""
}

func forward(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	go func() { _, _ = io.Copy(client, server) }()
	_, _ = io.Copy(server, client)
}
