// Package wire sends requests to brokers. It finds coordinators and partition leaders, splits work into batches for
// them, and pipelines and retries the requests. It knows nothing of members or commits.
package wire

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/group"
)

// Router knows, for the length of one operation, which broker to ask about what.
// It addresses brokers itself because franz-go's own routing resends requests
// that must not be repeated blindly, and lets one broker fail a whole batch.
type Router struct {
	// CheckCluster, if set before the first request, checks the cluster's metadata.
	// With CheckEachBroker, it also checks each broker when that is first addressed.
	CheckCluster    ClusterCheck
	CheckEachBroker bool
	admittedNodes   sync.Map
	// Contact may be replaced before the first request, with one that earlier operations have used.
	Contact *Contact

	kafka    *kgo.Client
	errorFor ErrorBuilders
	timings  timings
	// operation is the context of background work, which no caller waits for.
	operation context.Context
	stop      context.CancelFunc
	tasks     sync.WaitGroup
	// reached is set once a broker has answered at its advertised address in this operation.
	reached             atomic.Bool
	warmOnce, probeOnce sync.Once

	mu        sync.Mutex
	clusterID string
	brokers   map[int32]group.Broker
	// seeds maps a broker to the bootstrap connection that already leads to it.
	seeds        map[int32]int32
	lastToAnswer *kgo.Broker
	coordinators map[string]int32
	topics       map[string]Topic
	joinLocks    map[int32]*sync.Mutex
}

// NewRouter starts an operation, which Close ends.
func NewRouter(ctx context.Context, kafka *kgo.Client, errorFor ErrorBuilders) *Router {
	operation, stop := context.WithCancel(ctx)
	return &Router{
		Contact:      new(Contact),
		kafka:        kafka,
		errorFor:     errorFor,
		timings:      timings{started: time.Now(), lastSuccess: map[int32]time.Time{}, failing: map[int32]bool{}},
		operation:    operation,
		stop:         stop,
		brokers:      map[int32]group.Broker{},
		seeds:        map[int32]int32{},
		coordinators: map[string]int32{},
		topics:       map[string]Topic{},
		joinLocks:    map[int32]*sync.Mutex{},
	}
}

// Close stops the work in the background.
func (r *Router) Close() {
	r.stop()
	r.tasks.Wait()
}

// Broker returns what is known of a broker.
func (r *Router) Broker(node int32) group.Broker {
	r.mu.Lock()
	defer r.mu.Unlock()
	return cmp.Or(r.brokers[node], group.Broker{ID: node})
}

// ClusterID is empty before Discover, and if the brokers give none.
func (r *Router) ClusterID() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.clusterID
}

// Nodes returns the ids of the known brokers, sorted.
func (r *Router) Nodes() []int32 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(maps.Keys(r.brokers))
}

func (r *Router) connection(node int32) *kgo.Broker {
	r.mu.Lock()
	defer r.mu.Unlock()
	if seed, ok := r.seeds[node]; ok {
		node = seed
	}
	return r.kafka.Broker(int(node))
}

// JoinLock returns the lock to hold while joining a group at a broker. franz-go keeps one connection to each broker
// for joins, and a JoinGroup request blocks it until the rebalance ends.
func (r *Router) JoinLock(node int32) *sync.Mutex {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.joinLocks[node] = cmp.Or(r.joinLocks[node], new(sync.Mutex))
	return r.joinLocks[node]
}

// Discover learns the cluster's brokers, and the topics. It goes through franz-go's
// routing, which tries another broker on each call, so that the client learns them too.
func (r *Router) Discover(ctx context.Context, topics ...string) error {
	choices := len(r.kafka.SeedBrokers()) + len(r.kafka.DiscoveredBrokers())
	shard, err := hedge(ctx, choices, func(ctx context.Context, _ int) (kgo.ResponseShard, error) {
		began := time.Now()
		shard := r.kafka.RequestSharded(ctx, MetadataRequest(append([]string{}, topics...)))[0]
		if shard.Err == nil {
			r.timings.succeeded(anyBroker, began)
		}
		return shard, shard.Err
	})
	if err != nil {
		return r.noBrokerAnswered(err)
	}
	r.Contact.answered.Store(true)
	resp := shard.Resp.(*kmsg.MetadataResponse)
	if err := r.admitted(resp); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.clusterID = Text(resp.ClusterID)
	r.lastToAnswer = r.kafka.Broker(int(shard.Meta.NodeID))
	maps.Copy(r.topics, ParseTopics(resp))
	clear(r.brokers)
	for _, b := range resp.Brokers {
		r.brokers[b.NodeID] = group.Broker{ID: b.NodeID, Host: b.Host, Port: b.Port}
		if b.Host == shard.Meta.Host && b.Port == shard.Meta.Port {
			r.seeds[b.NodeID] = shard.Meta.NodeID
			r.noteReached()
		}
	}
	if len(r.brokers) == 0 {
		return RetryBriefly(errors.New("the cluster advertises no broker"))
	}
	return nil
}

// AskAny sends a request that any broker can answer. It starts with the broker that answered last.
func (r *Router) AskAny(ctx context.Context, build func() kmsg.Request) (kmsg.Response, error) {
	choices := append(r.kafka.SeedBrokers(), r.kafka.DiscoveredBrokers()...)
	r.mu.Lock()
	if r.lastToAnswer != nil {
		choices = slices.Insert(choices, 0, r.lastToAnswer)
	}
	r.mu.Unlock()
	resp, err := hedge(ctx, len(choices), func(ctx context.Context, i int) (kmsg.Response, error) {
		began := time.Now()
		resp, err := choices[i].Request(ctx, build())
		if err == nil {
			r.timings.succeeded(anyBroker, began)
			r.mu.Lock()
			r.lastToAnswer = choices[i]
			r.mu.Unlock()
		}
		return resp, err
	})
	if err != nil {
		return nil, r.noBrokerAnswered(err)
	}
	// A broker answers ApiVersions before the login.
	if resp.Key() != kmsg.ApiVersions.Int16() {
		r.Contact.answered.Store(true)
	}
	return resp, nil
}

func (r *Router) noBrokerAnswered(err error) error {
	seeds, _ := r.kafka.OptValue(kgo.SeedBrokers).([]string)
	return r.brokerError(strings.Join(seeds, ","), err)
}
