package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/cluster"
	"github.com/topicguard/topicguard/internal/dump"
	"github.com/topicguard/topicguard/internal/kafka"
)

// clusterFlags say how to reach the cluster.
type clusterFlags struct {
	brokers []string
	timeout time.Duration
}

func (f *clusterFlags) register(flags *pflag.FlagSet) {
	flags.StringSliceVarP(&f.brokers, "bootstrap-server", "b", nil, "brokers, as `host:port`, comma-separated")
	durationFlag(flags, &f.timeout, "timeout", 30*time.Second, "how long to keep trying what does not answer")
}

// connect makes a client, which dials when it is first used. The caller closes it.
func (f *clusterFlags) connect(sys System) (*kafka.Client, func(), error) {
	brokers := trimmed(f.brokers)
	if len(brokers) == 0 {
		return nil, nil, errors.New("name a broker with -b HOST:PORT or TOPICGUARD_BOOTSTRAP_SERVER")
	}
	for i, addr := range brokers {
		brokers[i] = strings.TrimPrefix(addr, "PLAINTEXT://")
		// The address is not repeated: a URL may hold a password.
		if brokers[i] == "" || strings.ContainsAny(brokers[i], "/@ ") || strings.HasPrefix(brokers[i], ":") {
			return nil, nil, errors.New("--bootstrap-server takes HOST:PORT, with no scheme and no user")
		}
	}
	cl, err := kgo.NewClient(append(kafka.Options(brokers, f.timeout), sys.ClientOptions...)...)
	if err != nil {
		return nil, nil, fmt.Errorf("--bootstrap-server: %w", err)
	}
	return &kafka.Client{Kgo: cl, Timeout: f.timeout}, cl.Close, nil
}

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
