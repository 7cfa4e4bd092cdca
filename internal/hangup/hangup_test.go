package hangup

import (
	"errors"
	"net"
	"os"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAPipeWithoutAReader(t *testing.T) {
	r, w, err := os.Pipe()
	must(t, err)
	must(t, r.Close())
	if _, err := w.WriteString("x"); !Is(err) {
		t.Errorf("%v is not recognised", err)
	}
	must(t, w.Close())
	if _, err := w.WriteString("x"); Is(err) {
		t.Errorf("%v is about our own end", err)
	}
}

func TestAConnectionThatIsReset(t *testing.T) {
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	t.Cleanup(func() { _ = l.Close() })
	client, err := net.Dial("tcp", l.Addr().String())
	must(t, err)
	defer client.Close()
	server, err := l.AcceptTCP()
	must(t, err)
	must(t, errors.Join(server.SetLinger(0), server.Close()))
	if _, err := client.Read(make([]byte, 1)); !Is(err) {
		t.Errorf("%v is not recognised", err)
	}
}
