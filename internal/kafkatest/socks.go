package kafkatest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
)

// StartSOCKS starts microsocks with further arguments, and a hosts file of its own in which the names lead to loopback.
func StartSOCKS(t testing.TB, names []string, args ...string) (address string) {
	t.Helper()
	Need(t, "microsocks")
	wrapper, _ := filepath.Glob("/usr/lib/*/libnss_wrapper.so")
	if len(wrapper) == 0 {
		Need(t, "libnss_wrapper.so")
	}
	var entries []byte
	for _, name := range names {
		entries = fmt.Appendln(entries, "127.0.0.1", name)
	}
	hosts := filepath.Join(t.TempDir(), "hosts")
	must(t, os.WriteFile(hosts, entries, 0o600))
	port := strconv.Itoa(FreePort(t))
	cmd := exec.Command("microsocks", append([]string{"-i", "127.0.0.1", "-p", port}, args...)...)
	cmd.Env = []string{"LD_PRELOAD=" + wrapper[0], "NSS_WRAPPER_HOSTS=" + hosts}
	process, err := Start(cmd)
	must(t, err)
	t.Cleanup(process.Kill)
	address = "127.0.0.1:" + port
	Eventually(t, func() error {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			err = conn.Close()
		}
		return err
	})
	return address
}
