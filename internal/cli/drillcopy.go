package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/workflow/drill"
)

// job names what the drill judges, as the rules know it.
func (f *drillFlags) job() string {
	if f.copies != nil {
		return "copy"
	}
	return "drill"
}

func (f *drillFlags) drill(ctx context.Context, k *kafka.Client, c *contract.Contract) (drill.Result, error) {
	if f.picks != nil {
		return drill.RunCopies(ctx, k, c, f.picks, f.o)
	}
	result, err := drill.Run(ctx, k, c, f.o)
	if result.Judged {
		result.Findings = append(result.Findings, drill.Joins(ctx, k, c, result, f.o)...)
	}
	return result, err
}

// pickCopies reads --copy, and narrows the contract to the topics that have those copies.
func (f *drillFlags) pickCopies(c *contract.Contract, topicsNamed bool) (err error) {
	if f.copies == nil || len(c.Topics) == 0 {
		return nil
	}
	if f.o.Source != "" || f.export != "" {
		return errors.New("--copy compares a copy with its topic, so it cannot go with --source or --export")
	}
	f.picks, err = drill.PickCopies(c, f.copies, topicsNamed)
	return err
}

// reachStores lets the drill read standard input, and the contract's other clusters.
func (f *drillFlags) reachStores(sys System, c *contract.Contract) error {
	urls := slices.Concat(f.scope.files, []string{f.o.Source})
	for _, p := range f.picks {
		urls = append(urls, p.URL)
	}
	if first := slices.Index(urls, "-"); first >= 0 && slices.Contains(urls[first+1:], "-") {
		return errors.New("standard input can be read only once, so only one of -f, --source and --copy can be -")
	}
	f.o.Began = time.Now()
	f.o.Stdin = func() io.Reader { return sys.Stdin }
	f.o.Connect = func(name string) (*kafka.Client, func(), error) {
		other, ok := c.Clusters[name]
		if !ok {
			return nil, nil, fmt.Errorf("it is not among the contract's clusters%s", phrase.Suggest(name, slices.Sorted(maps.Keys(c.Clusters))))
		}
		if other == (contract.OtherCluster{}) {
			return nil, nil, errors.New("it has neither a bootstrap nor a config")
		}
		brokers, err := other.Brokers(sys.Getenv)
		if err != nil {
			return nil, nil, err
		}
		// It gets none of this cluster's settings, which hold this cluster's passwords.
		flags := clusterFlags{configFile: other.Config, timeout: f.cluster.timeout}
		if brokers != "" {
			flags.brokers = strings.Split(brokers, ",")
		}
		return flags.connect(sys)
	}
	return nil
}
