package wire

import (
	"context"
	"slices"
)

const mostBrokersToWarm = 12

// Warm opens connections to the brokers of a small cluster while other answers
// are on their way. In a large one most would go unused.
func (r *Router) Warm() {
	nodes := r.Nodes()
	if len(nodes) == 0 || len(nodes) > mostBrokersToWarm {
		return
	}
	r.warmOnce.Do(func() {
		for _, node := range nodes {
			r.tasks.Go(func() { _ = r.greet(node) })
		}
	})
}

// probeOthers asks the other brokers in turn, unless some broker answers soon. That tells one
// broker that is down, which is worth waiting for, from advertised addresses that are all wrong.
func (r *Router) probeOthers(asked int32) {
	r.probeOnce.Do(func() {
		r.tasks.Go(func() {
			if r.reached.Load() || !Sleep(r.operation, hedgeDelay) {
				return
			}
			// franz-go dials a broker for one request at a time, so a probe of that one would hold up its retry.
			others := slices.DeleteFunc(r.Nodes(), func(node int32) bool { return node == asked })
			_, _ = hedge(r.operation, len(others), func(_ context.Context, i int) (done struct{}, err error) {
				if !r.reached.Load() {
					err = r.greet(others[i])
				}
				return done, err
			})
		})
	})
}

// greet lasts as long as the operation: to cancel it would close a connection that other requests share.
func (r *Router) greet(node int32) error {
	_, err := r.connection(node).Request(r.operation, VersionsRequest())
	if err == nil {
		r.reached.Store(true)
	}
	return err
}
