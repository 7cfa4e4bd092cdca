// Command evict removes a member: evict GROUP MEMBER CONFIG SERVERS.
package main

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/clientconfig"
)

func main() {
	group, member, path, servers := os.Args[1], os.Args[2], os.Args[3], os.Args[4]
	config, err := clientconfig.Load(path, clientconfig.Options{})
	if err != nil {
		log.Fatal(err)
	}
	client, err := kgo.NewClient(append(config.Opts(), kgo.SeedBrokers(strings.Split(servers, ",")...))...)
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	if _, err := kgroups.New(client).RemoveMembers(context.Background(), group, member); err != nil {
		log.Fatal(err)
	}
}
