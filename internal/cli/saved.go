package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/pflag"

	"github.com/topicguard/topicguard/internal/cluster"
	"github.com/topicguard/topicguard/internal/dump"
)

// savedFlags name saved output to judge in place of a cluster.
type savedFlags struct{ from []string }

func (f *savedFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.from, "from", nil, "a snapshot or a `file` of Kafka's CLI output in place of a cluster, repeatable; - is standard input")
}

// maxSaved is ten times what kafka-configs --all prints for 10,000 topics.
const maxSaved = 512 << 20

func (f *savedFlags) read(sys System, live clusterFlags) (*cluster.Snapshot, error) {
	if live.brokers != nil {
		return nil, errors.New("--from stands in place of a cluster, so it cannot go with --bootstrap-server")
	}
	var inputs []dump.Input
	for _, name := range f.from {
		in, err := readSaved(name, sys.Stdin)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, in)
	}
	return dump.Read(inputs...)
}

func readSaved(name string, r io.Reader) (dump.Input, error) {
	if name == "-" {
		name = "stdin"
	} else {
		file, err := os.Open(name)
		if err != nil {
			return dump.Input{}, err
		}
		defer file.Close()
		r = file
	}
	data, err := io.ReadAll(io.LimitReader(r, maxSaved+1))
	if len(data) > maxSaved {
		err = fmt.Errorf("%s is larger than %d MiB, the limit for saved output", name, maxSaved>>20)
	}
	return dump.Input{Name: name, Data: data}, err
}
