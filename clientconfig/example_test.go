package clientconfig_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/clientconfig"
)

func ExampleLoad() {
	cluster := kfake.MustCluster(kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-512", "ops", "example"))
	defer cluster.Close()
	environment := map[string]string{"KAFKA_BROKERS": cluster.ListenAddrs()[0], "KAFKA_PASSWORD": "example"}

	// A program would pass os.Getenv.
	getenv := func(name string) string { return environment[name] }
	config, err := clientconfig.Load("testdata/client.properties", clientconfig.Options{Getenv: getenv})
	if err != nil {
		log.Fatal(err)
	}
	for _, warning := range config.Warnings {
		fmt.Fprintln(os.Stderr, "Warning:", warning)
	}
	client, err := kgo.NewClient(config.Opts()...)
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	if err := client.Ping(context.Background()); err != nil {
		log.Fatal(config.Explain(err))
	}
	fmt.Println("logged in")
	// Output: logged in
}
