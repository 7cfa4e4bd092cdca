package kgroups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// router knows, for the length of one operation, which broker to ask about what.
// It addresses brokers itself because franz-go's own routing resends requests
// that must not be repeated blindly, and lets one broker fail a whole batch.
type router struct {
	kafka *kgo.Client
	// background bounds the work that no caller waits for.
	background context.Context
	stop       context.CancelFunc
	tasks      sync.WaitGroup
	warmOnce   sync.Once
	// reached is set once a broker has answered at its advertised address.
	reached atomic.Bool
	// joining holds a mutex for each broker.
	joining sync.Map

	mu      sync.Mutex
	brokers map[int32]Broker
	// seeds maps a broker to the bootstrap connection that already leads to it.
	seeds        map[int32]int32
	lastToAnswer *kgo.Broker
	coordinators map[string]int32
	topics       map[string]topic
}

func (c *Client) route(ctx context.Context) *router {
	background, stop := context.WithCancel(ctx)
	return &router{
		kafka: c.kafka, background: background, stop: stop,
		brokers: map[int32]Broker{}, seeds: map[int32]int32{}, coordinators: map[string]int32{},
		topics: map[string]topic{},
	}
}

func (r *router) close() {
	r.stop()
	r.tasks.Wait()
}

func (r *router) broker(node int32) Broker {
	r.mu.Lock()
	defer r.mu.Unlock()
	return cmp.Or(r.brokers[node], Broker{ID: node})
}

func (r *router) nodes() []int32 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(maps.Keys(r.brokers))
}

func (r *router) connection(node int32) *kgo.Broker {
	r.mu.Lock()
	defer r.mu.Unlock()
	if seed, ok := r.seeds[node]; ok {
		node = seed
	}
	return r.kafka.Broker(int(node))
}

// discover learns the cluster's brokers, and the topics. It goes through franz-go's
// routing, which tries another broker on each call, so that the client learns them too.
func (r *router) discover(ctx context.Context, topics ...string) error {
	choices := len(r.kafka.SeedBrokers()) + len(r.kafka.DiscoveredBrokers())
	shard, err := hedge(ctx, choices, func(ctx context.Context, _ int) (kgo.ResponseShard, error) {
		shard := r.kafka.RequestSharded(ctx, metadataRequest(append([]string{}, topics...)))[0]
		return shard, shard.Err
	})
	if err != nil {
		return r.noBrokerAnswered(err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastToAnswer = r.kafka.Broker(int(shard.Meta.NodeID))
	resp := shard.Resp.(*kmsg.MetadataResponse)
	maps.Copy(r.topics, parseTopics(resp))
	clear(r.brokers)
	for _, b := range resp.Brokers {
		r.brokers[b.NodeID] = Broker{b.NodeID, b.Host, b.Port}
		if b.Host == shard.Meta.Host && b.Port == shard.Meta.Port {
			r.seeds[b.NodeID] = shard.Meta.NodeID
			r.reached.Store(true)
		}
	}
	if len(r.brokers) == 0 {
		return doubtful{errors.New("the cluster advertises no broker")}
	}
	return nil
}

// askAny sends a request that any broker can answer, first where one last did.
func (r *router) askAny(ctx context.Context, build func() kmsg.Request) (kmsg.Response, error) {
	choices := append(r.kafka.SeedBrokers(), r.kafka.DiscoveredBrokers()...)
	r.mu.Lock()
	if r.lastToAnswer != nil {
		choices = slices.Insert(choices, 0, r.lastToAnswer)
	}
	r.mu.Unlock()
	resp, err := hedge(ctx, len(choices), func(ctx context.Context, i int) (kmsg.Response, error) {
		resp, err := choices[i].Request(ctx, build())
		if err == nil {
			r.mu.Lock()
			r.lastToAnswer = choices[i]
			r.mu.Unlock()
		}
		return resp, err
	})
	if err != nil {
		return nil, r.noBrokerAnswered(err)
	}
	return resp, nil
}

func (r *router) noBrokerAnswered(err error) error {
	seeds, _ := r.kafka.OptValue(kgo.SeedBrokers).([]string)
	return brokerError(strings.Join(seeds, ","), err)
}

func brokerError(addr string, err error) error {
	switch {
	case errors.Is(err, context.Canceled):
		return plain("interrupted while waiting for "+addr, err)
	case errors.Is(err, context.DeadlineExceeded):
		err = plain("no answer in time", err)
	case isUnsupported(err):
		return plain(fmt.Sprintf("%v: %s does not know the request", ErrBrokerTooOld, addr), ErrBrokerTooOld)
	}
	return &BrokerError{Addr: addr, Err: err}
}

// isUnsupported goes by the text because franz-go exports neither error.
func isUnsupported(err error) bool {
	return strings.Contains(err.Error(), "broker is too old") || strings.Contains(err.Error(), "request key is unknown")
}

// warm opens connections to the brokers of a small cluster while other answers
// are on their way. In a large one most would go unused.
func (r *router) warm() {
	const mostBrokers = 12
	nodes := r.nodes()
	if len(nodes) == 0 || len(nodes) > mostBrokers {
		return
	}
	r.warmOnce.Do(func() {
		for _, node := range nodes {
			r.tasks.Go(func() {
				if _, err := r.connection(node).Request(r.background, versionsRequest()); err == nil {
					r.reached.Store(true)
				}
			})
		}
	})
}

// hedgeDelay is how long a broker may be silent before the next is asked as well.
const hedgeDelay = 500 * time.Millisecond

// hedge returns the first success among the choices, or else the most telling
// error. While one is silent, those that have failed get further tries.
func hedge[T any](ctx context.Context, choices int, try func(ctx context.Context, choice int) (T, error)) (T, error) {
	type result struct {
		choice int
		value  T
		err    error
	}
	var tries sync.WaitGroup
	defer tries.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	results := make(chan result, choices)
	running := 0
	start := func(choice int) {
		running++
		tries.Go(func() {
			value, err := try(ctx, choice)
			results <- result{choice, value, err}
		})
	}
	var failure result
	var failed []int
	for untried := 0; untried < choices || running > 0; {
		if untried < choices {
			start(untried)
			untried++
		}
		select {
		case <-time.After(hedgeDelay):
			if untried == choices && len(failed) > 0 {
				start(failed[0])
				failed = failed[1:]
			}
		case res := <-results:
			running--
			// A refused login is the same everywhere, and repeating it can lock the account.
			if res.err == nil || !isNetworkFault(res.err) && ctx.Err() == nil {
				return res.value, res.err
			}
			if failed = append(failed, res.choice); failure.err == nil {
				failure = res
			}
		}
	}
	return failure.value, failure.err
}
