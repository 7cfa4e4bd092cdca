// Command kgroups inspects and repairs Kafka consumer groups.
package main

import (
	"os"

	"github.com/kgroups/kgroups/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
