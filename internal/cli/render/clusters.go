package render

import (
	"strings"

	"github.com/kgroups/kgroups/clientconfig"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

// ClusterReference is the cluster that a document is about.
type ClusterReference struct {
	Name    *string  `json:"name"`
	ID      *string  `json:"id"`
	Servers []string `json:"servers"`
}

// ReferToCluster takes an empty name or id for an unknown one.
func ReferToCluster(name, id string, servers []string) *ClusterReference {
	return &ClusterReference{nullIfEmpty(name), nullIfEmpty(id), servers}
}

// NamedCluster is one file in the folder of clusters. Its Summary is empty if Err is set.
type NamedCluster struct {
	Name, Path string
	clientconfig.Summary
	Err error
}

// Clusters writes a line per named cluster.
func Clusters(w *Text, clusters []NamedCluster) {
	t := ownTable("NAME", "SERVERS", "CLUSTER-ID", "READ-ONLY", "TUNNEL")
	for _, c := range clusters {
		readOnly := "no"
		if c.Err != nil {
			readOnly = missing
		} else if c.Guards.ReadOnly {
			readOnly = "yes"
		}
		var tunnel []string
		if n := len(c.Tunnel.Redirects); n > 0 {
			tunnel = append(tunnel, words.Plural(n, "redirect"))
		}
		if c.Tunnel.Proxy != nil {
			tunnel = append(tunnel, c.Tunnel.Proxy.String())
		}
		t.add(c.Name, orMissing(strings.Join(c.Servers, ",")), orMissing(c.Guards.ClusterID), readOnly,
			orMissing(strings.Join(tunnel, ", ")))
	}
	t.write(w, below("TUNNEL"), below("SERVERS"), below("CLUSTER-ID"))
}

// ClustersDocument is the JSON of --list-clusters.
type ClustersDocument struct {
	Envelope
	Clusters []namedClusterJSON `json:"clusters"`
}

type namedClusterJSON struct {
	Name      string         `json:"name"`
	Path      string         `json:"path"`
	Servers   []string       `json:"servers"`
	ID        *string        `json:"id"`
	ReadOnly  *bool          `json:"readOnly"`
	ConnectTo []redirectJSON `json:"connectTo"`
	Proxy     *string        `json:"proxy"`
	Error     *errorJSON     `json:"error"`
}

type redirectJSON struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// ClustersJSON returns the document of --list-clusters.
func ClustersJSON(clusters []NamedCluster) *ClustersDocument {
	return &ClustersDocument{Clusters: each.Map(clusters, func(c NamedCluster) namedClusterJSON {
		var proxy *string
		if c.Tunnel.Proxy != nil {
			proxy = new(c.Tunnel.Proxy.String())
		}
		redirects := each.Map(c.Tunnel.Redirects, func(r clientconfig.Redirect) redirectJSON { return redirectJSON(r) })
		return namedClusterJSON{c.Name, c.Path, append([]string{}, c.Servers...), nullIfEmpty(c.Guards.ClusterID),
			nullUnless(c.Guards.ReadOnly, c.Err == nil), redirects, proxy, errorOf(c.Err)}
	})}
}
