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
			r.tasks.Go(func() { _ = r.ping(node) })
		}
	})
}

// probeOthers pings the other brokers in turn, unless some broker answers soon. If one of them answers, only the
// asked broker is down, and it is worth waiting for. If none does, the advertised addresses are probably wrong.
func (r *Router) probeOthers(asked int32) {
	r.probeOnce.Do(func() {
		r.tasks.Go(func() {
			if r.reached.Load() || !Sleep(r.operation, hedgeDelay) {
				return
			}
			// franz-go dials a broker for one request at a time, so pinging the asked broker would delay its retry.
			others := slices.DeleteFunc(r.Nodes(), func(node int32) bool { return node == asked })
			_, _ = hedge(r.operation, len(others), func(_ context.Context, i int) (done struct{}, err error) {
				if !r.reached.Load() {
					err = r.ping(others[i])
				}
				return done, err
			})
		})
	})
}

// ping sends ApiVersions to a broker. It uses the context of the whole operation, because cancelling the request
// would close a connection that other requests share.
func (r *Router) ping(node int32) error {
	_, err := r.connection(node).Request(r.operation, VersionsRequest())
	if err == nil {
		r.noteReached()
	}
	return err
}
