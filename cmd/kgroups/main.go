// Java accepts certificates with a negative serial number, which says nothing about their strength.
//go:debug x509negativeserial=1

// Command kgroups inspects and repairs Kafka consumer groups.
package main

import (
	"os"

	"github.com/kgroups/kgroups/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
