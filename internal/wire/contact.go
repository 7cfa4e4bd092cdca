package wire

import (
	"errors"
	"sync/atomic"

	"github.com/kgroups/kgroups/internal/failure"
	"github.com/kgroups/kgroups/internal/hangup"
)

// Contact remembers how far a client has got with its cluster. The routers of its operations share one.
type Contact struct {
	// answered is set once the cluster has answered a request that needs the right TLS settings and login.
	answered atomic.Bool
	// reached is set once a broker has answered at its advertised address.
	reached atomic.Bool
}

var (
	errHungUp = errors.New("the broker closed the connection")
	// errOnlyBootstrapAnswers may also be an advertised address that leads to another listener.
	errOnlyBootstrapAnswers = failure.Reword(errHungUp.Error()+", although the bootstrap server has answered; "+
		"if it always does, check advertised.listeners on the brokers", errHungUp)
)

// plainHangUp rewords the error of a closed connection, once the cluster has answered. franz-go and our callers
// would otherwise suggest that TLS or a login is missing, although the settings are known to work.
func (c *Contact) plainHangUp(err error) error {
	switch {
	case !c.answered.Load() || !hangup.Is(err) && !saysConnectionDied(err):
		return err
	case c.reached.Load():
		return errHungUp
	}
	return errOnlyBootstrapAnswers
}

// noteReached records that a broker has answered at its advertised address.
func (r *Router) noteReached() {
	r.reached.Store(true)
	r.Contact.reached.Store(true)
}
