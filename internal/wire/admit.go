package wire

import (
	"context"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
)

// ClusterCheck decides whether the cluster that answered may be used. Its error fails the request and is not retried.
type ClusterCheck func(clusterID string, brokers []group.Broker) error

// admitted calls CheckCluster. It must run before the router stores any metadata, so that the router never knows a
// broker of a refused cluster.
func (r *Router) admitted(resp *kmsg.MetadataResponse) error {
	if r.CheckCluster == nil {
		return nil
	}
	return r.CheckCluster(Text(resp.ClusterID),
		each.Map(resp.Brokers, func(b kmsg.MetadataResponseBroker) group.Broker {
			return group.Broker{ID: b.NodeID, Host: b.Host, Port: b.Port}
		}))
}

// Pipeline sends requests to a broker in order without waiting for answers in
// between. Kafka serves a connection's requests one by one, so each sees the
// effect of those before it, and all cost one round trip together.
//
// With CheckEachBroker, the first requests to a broker are preceded by a Metadata request for its cluster id. If
// CheckCluster refuses that cluster, they all fail. A change always follows a read, so no change reaches that broker.
func (r *Router) Pipeline(ctx context.Context, node int32, reqs ...kmsg.Request) []Answer {
	if _, done := r.admittedNodes.Load(node); done || !r.CheckEachBroker {
		return r.pipeline(ctx, node, reqs...)
	}
	answers := r.pipeline(ctx, node, slices.Concat([]kmsg.Request{MetadataRequest([]string{})}, reqs)...)
	err := answers[0].Err
	if err == nil {
		err = r.admitted(answers[0].Resp.(*kmsg.MetadataResponse))
		if err == nil {
			r.admittedNodes.Store(node, true)
			return answers[1:]
		}
		err = fmt.Errorf("at %s: %w", r.Broker(node).Addr(), err)
	}
	for i := range answers {
		answers[i].Resp, answers[i].Err = nil, err
	}
	return answers[1:]
}
