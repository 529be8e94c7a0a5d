// Command topicguard makes Kafka topics what their contract says, and proves it.
package main

import (
	"os"

	"github.com/topicguard/topicguard/internal/cli"
)

func main() { os.Exit(cli.Main()) }
