package kgroups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
)

// ErrWrongCluster means that another cluster answered than the pinned one.
var ErrWrongCluster = errors.New("wrong cluster")

// ClusterIdentity is what a cluster says of itself.
type ClusterIdentity struct {
	// ID is empty if the brokers give none.
	ID string
	// Brokers holds the advertised addresses, as host:port, sorted.
	Brokers []string
}

// PinOptions says which cluster a Client may work on.
type PinOptions struct {
	// ClusterID is the id that the cluster must have. If it is empty, the first cluster to answer is pinned.
	ClusterID string
	// EachBroker also checks the id of each broker, in a request that travels with the first one to it.
	// Set it if brokers are reached through forwarded ports, any of which may lead elsewhere.
	EachBroker bool
	// Confirmed, if set, is called once, when the pinned cluster first answers and before
	// anything is changed. It may run on another goroutine, and must not use the Client.
	Confirmed func(ClusterIdentity)
}

// Pin returns a Client whose operations fail with ErrWrongCluster if the bootstrap
// servers lead to another cluster. The id is read from the metadata with which
// every operation starts, so it costs no round trip. c itself stays as it is.
func (c *Client) Pin(opts PinOptions) *Client {
	pinned := *c
	pinned.pin = &pin{PinOptions: opts}
	return &pinned
}

// Identify asks the cluster who it is.
func (c *Client) Identify(ctx context.Context) (ClusterIdentity, error) {
	r := c.route(ctx)
	defer r.Close()
	err := r.LookUp(ctx, func() error { return r.Discover(ctx) })
	addresses := each.Map(r.Nodes(), func(node int32) string { return r.Broker(node).Addr() })
	return ClusterIdentity{r.ClusterID(), each.Once(addresses)}, err
}

type pin struct {
	PinOptions
	mu        sync.Mutex
	confirmed bool
}

func (p *pin) check(id string, brokers []group.Broker) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ClusterID = cmp.Or(p.ClusterID, id)
	if id == "" && p.ClusterID != "" {
		return fmt.Errorf("%w: the id %s is expected, but the cluster that answered gives none",
			ErrWrongCluster, p.ClusterID)
	}
	if id != p.ClusterID {
		return fmt.Errorf("%w: the id %s is expected, but the cluster that answered has the id %s",
			ErrWrongCluster, p.ClusterID, id)
	}
	if !p.confirmed && p.Confirmed != nil && len(brokers) > 0 {
		p.confirmed = true
		p.Confirmed(ClusterIdentity{id, each.Once(each.Map(brokers, group.Broker.Addr))})
	}
	return nil
}
