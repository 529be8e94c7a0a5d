// Command topicguard makes Kafka topics what their contract says, and proves it.
package main

import (
	"os"
	_ "time/tzdata" // a contract may name a time zone, and a container may have no list of them

	"github.com/topicguard/topicguard/internal/cli"
)

func main() { os.Exit(cli.Main()) }
