package clientconfig

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// These are the keys that only kgroups knows. Kafka's tools ignore them.
const (
	keyClusterID = "kgroups.cluster.id"
	keyReadOnly  = "kgroups.read.only"
	keyConnectTo = "kgroups.connect.to"
	keyProxy     = "kgroups.proxy"
)

var ownKeys = []string{keyClusterID, keyReadOnly, keyConnectTo, keyProxy}

// Guards is what a file allows on its cluster. No client option can enforce
// them: that is up to the caller.
type Guards struct {
	// ClusterID is kgroups.cluster.id, the id that the cluster must have, for kgroups.Client.Pin. Empty allows any.
	ClusterID string
	// ReadOnly is kgroups.read.only: nothing may be changed.
	ReadOnly bool
}

// Summary says which cluster a file is for, without the settings for logging in.
type Summary struct {
	// Servers is bootstrap.servers.
	Servers []string
	Guards  Guards
	Tunnel  Tunnel
}

// Summarize reads less of a properties file than Load: it opens no store, and needs no login to be complete.
func Summarize(path string, opts Options) (Summary, error) {
	s, err := readSettings(path, opts.Getenv)
	if err != nil {
		return Summary{}, err
	}
	var c Config
	servers, serversErr := parseServers(s.get("bootstrap.servers", "metadata.broker.list"))
	err = c.configureOwnKeys(s)
	err = cmp.Or(s.err, serversErr, err)
	if err != nil {
		return Summary{}, fmt.Errorf("%s: %w", path, err)
	}
	return Summary{servers, c.Guards, c.Tunnel}, nil
}

func (c *Config) configureOwnKeys(s *settings) error {
	c.Guards, c.Tunnel = s.guards(), s.tunnel()
	// A warning would not do: going on would drop a guard, or bypass a tunnel.
	for _, key := range slices.Sorted(maps.Keys(s.entries)) {
		if !slices.Contains(ownKeys, key) && resemblesOwnKey(key) {
			return fmt.Errorf("%s is not a key of kgroups, which has %s",
				describeKey(s.entries[key]), strings.Join(ownKeys, ", "))
		}
	}
	return nil
}

func resemblesOwnKey(key string) bool {
	letters := func(key string) string {
		return strings.Map(func(r rune) rune {
			if r < 'a' || r > 'z' {
				return -1
			}
			return r
		}, strings.ToLower(key))
	}
	return strings.HasPrefix(letters(key), "kgroups") ||
		slices.ContainsFunc(ownKeys, func(own string) bool { return withinEdits(letters(key), letters(own), 2) })
}

func (s *settings) guards() (g Guards) {
	id, pinned := s.lookup(keyClusterID)
	// The id gets printed, and other text may have swallowed the next line with a secret.
	g.ClusterID = id
	if pinned && (id == "" || !consistsOf(strings.TrimRight(id, "="), "._-+/:")) {
		s.fail(keyClusterID, errors.New("must be the cluster's id, without quotes or a trailing comment"))
	}
	value, given := s.lookup(keyReadOnly)
	g.ReadOnly = strings.EqualFold(value, "true")
	if given && !g.ReadOnly && !strings.EqualFold(value, "false") {
		s.fail(keyReadOnly, errors.New("must be true or false"))
	}
	return g
}
