package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/kgroups/kgroups/internal/cli/render"
	"github.com/kgroups/kgroups/internal/each"
)

var errDeclined = errors.New("nothing was changed, since the cluster was not confirmed")

// overruledServers names the config file's servers if none of them is in use, and else is empty.
func overruledServers(ofFile, inUse []string) string {
	if len(ofFile) == 0 {
		return ""
	}
	servers, err := parseServers(strings.Join(ofFile, ","))
	if err != nil {
		return "a list that is not valid" // it may hold a password
	}
	used := each.Map(inUse, canonicalServer)
	if slices.ContainsFunc(servers, func(server string) bool { return slices.Contains(used, canonicalServer(server)) }) {
		return ""
	}
	return strings.Join(servers, ",")
}

// canonicalServer gives all spellings of a parsed address one form, without asking DNS.
func canonicalServer(server string) string {
	host, port, _ := net.SplitHostPort(server)
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if addr, err := netip.ParseAddr(host); err == nil {
		host = addr.Unmap().String()
	}
	if host == "127.0.0.1" || host == "::1" {
		host = "localhost"
	}
	return net.JoinHostPort(host, strings.TrimLeft(port, "0"))
}

// confirmCluster warns if the environment and the config file name different clusters, and
// on a terminal asks before a change. The variable may be left over from other work.
func (a *app) confirmCluster(ctx context.Context, cl *cluster) error {
	if cl.overruled == "" {
		return nil
	}
	inUse := strings.Join(cl.servers, ",")
	a.warnf("using %s from KGROUPS_BOOTSTRAP_SERVER, not %s from bootstrap.servers of %s", inUse, cl.overruled, cl.configPath)
	a.flush()
	if !a.action.willChange(a.args) {
		return nil
	}
	keyboard, closeKeyboard := a.keyboard()
	if keyboard == nil {
		return nil
	}
	defer closeKeyboard()
	screen := a.rawErr
	if !isTerminal(a.Err) {
		screen = keyboard
	}
	fmt.Fprint(screen, render.Escape(fmt.Sprintf("Run %s on %s, and not on %s? [y/N] ", a.action.flag, inUse, cl.overruled)))
	answer, err := interruptibly(ctx, func() (string, error) { return bufio.NewReader(keyboard).ReadString('\n') })
	if err != nil {
		_, _ = io.WriteString(screen, "\n")
		return errDeclined
	}
	if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return errDeclined
	}
	return nil
}

// keyboard returns the terminal that the command runs on, or nil. A stdin that
// is no terminal is left unread: it may hold the offsets of --from-file.
func (a *app) keyboard() (terminal *os.File, done func()) {
	if stdin, ok := a.In.(*os.File); ok && isTerminal(stdin) {
		return stdin, func() {}
	}
	if !isTerminal(a.Err) {
		return nil, nil
	}
	path := "/dev/tty"
	if runtime.GOOS == "windows" {
		path = "CONIN$"
	}
	terminal, err := os.Open(path)
	if err != nil {
		return nil, nil
	}
	return terminal, func() { _ = terminal.Close() }
}
