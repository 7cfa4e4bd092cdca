package kafkatest

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Call is one request on its way through a Proxy.
type Call struct {
	Node int32
	Key  kmsg.Key

	proxy   *Proxy
	broker  net.Conn
	frame   []byte
	request kmsg.Request
	reply   kmsg.Response
	// clientIsThere ends when the client closes its connection.
	clientIsThere context.Context

	cut, silent, truncated, shortened bool
}

// Frames start with their size; a request goes on with key, version and correlation id.
const (
	sizeLen         = 4
	correlationLen  = 4
	requestKeyAt    = sizeLen
	versionAt       = requestKeyAt + 2
	correlationAt   = versionAt + 2
	clientIDAt      = correlationAt + correlationLen
	largestSaneSize = 1 << 28
)

func readFrame(r io.Reader) ([]byte, error) {
	var head [sizeLen]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(head[:])
	if size > largestSaneSize {
		return nil, fmt.Errorf("a frame of %d bytes is not Kafka's protocol", size)
	}
	frame := append(make([]byte, 0, sizeLen+size), head[:]...)[:sizeLen+size]
	_, err := io.ReadFull(r, frame[sizeLen:])
	return frame, err
}

func newCall(clientIsThere context.Context, p *Proxy, node int32, broker net.Conn, frame []byte) *Call {
	return &Call{
		Node:   node,
		Key:    kmsg.Key(binary.BigEndian.Uint16(frame[requestKeyAt:])),
		proxy:  p,
		broker: broker,
		frame:  frame,

		clientIsThere: clientIsThere,
	}
}

// Request returns the decoded request.
func (c *Call) Request() kmsg.Request {
	if c.request == nil {
		c.request = c.Key.Request()
		c.request.SetVersion(int16(binary.BigEndian.Uint16(c.frame[versionAt:])))
		r := kbin.Reader{Src: c.frame[clientIDAt:]}
		r.NullableString()
		if c.request.IsFlexible() {
			kmsg.SkipTags(&r)
		}
		if err := c.request.ReadFrom(r.Src); err != nil {
			panic(fmt.Sprintf("the client sent a malformed %s: %v", c.Key.Name(), err))
		}
	}
	return c.request
}

// Forward has the broker act on the request now and returns its answer, which
// the caller may edit. It returns nil if the broker is gone.
func (c *Call) Forward() kmsg.Response {
	frame := c.exchange()
	if frame == nil {
		return nil
	}
	resp := c.Request().ResponseKind()
	r := kbin.Reader{Src: frame[sizeLen+correlationLen:]}
	if resp.IsFlexible() && c.Key != kmsg.ApiVersions {
		kmsg.SkipTags(&r)
	}
	if err := resp.ReadFrom(r.Src); err != nil {
		panic(fmt.Sprintf("the broker sent a malformed %s: %v", c.Key.Name(), err))
	}
	c.proxy.advertise(resp)
	c.reply = resp
	return resp
}

// Response is Forward, unless the call already has its answer. It returns nil if the client will get none.
func (c *Call) Response() kmsg.Response {
	switch {
	case c.cut || c.silent:
		return nil
	case c.reply != nil:
		return c.reply
	}
	return c.Forward()
}

// Reply answers in the broker's place.
func (c *Call) Reply(resp kmsg.Response) { c.reply = resp }

// Cut closes the connection without an answer. After Forward, the answer is lost.
func (c *Call) Cut() { c.cut = true }

// Hang keeps the connection open and answers nothing on it any more.
func (c *Call) Hang() { c.silent = true }

// Truncate sends half of the answer and closes the connection.
func (c *Call) Truncate() { c.truncated = true }

// Shorten sends half of the answer in a frame that claims to be whole.
func (c *Call) Shorten() { c.shortened = true }

func (c *Call) exchange() []byte {
	if c.Key == kmsg.JoinGroup {
		// A join is answered when its rebalance ends, which may be never.
		defer context.AfterFunc(c.clientIsThere, func() { c.broker.Close() })()
	}
	_, err := c.broker.Write(c.frame)
	if err == nil {
		var frame []byte
		frame, err = readFrame(c.broker)
		if err == nil {
			return frame
		}
	}
	c.cut = true
	return nil
}

// answer returns the bytes for the client, if any.
func (c *Call) answer() []byte {
	if !c.cut && c.reply == nil && (c.Key == kmsg.Metadata || c.Key == kmsg.FindCoordinator) {
		c.Forward()
	}
	if c.cut {
		return nil
	}
	var frame []byte
	if c.reply != nil {
		frame = c.encodeReply()
	} else {
		frame = c.exchange()
		if frame == nil {
			return nil
		}
	}
	const header = sizeLen + correlationLen
	half := frame[:header+(len(frame)-header)/2]
	switch {
	case c.truncated:
		c.cut = true
		return half
	case c.shortened:
		return sized(half)
	}
	return frame
}

func (c *Call) encodeReply() []byte {
	c.reply.SetVersion(c.Request().GetVersion())
	frame := append(make([]byte, sizeLen), c.frame[correlationAt:clientIDAt]...)
	if c.reply.IsFlexible() && c.Key != kmsg.ApiVersions {
		frame = append(frame, 0) // no tags
	}
	return sized(c.reply.AppendTo(frame))
}

func sized(frame []byte) []byte {
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-sizeLen))
	return frame
}
