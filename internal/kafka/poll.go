package kafka

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/internal/base/retry"
)

const (
	// growthWait is how long a broker's metadata gets to move on. An idle controller writes twice a second.
	growthWait = 3 * time.Second
	pollPause  = 100 * time.Millisecond
)

var errCutOff = errors.New("some brokers do not answer, and those that do seem to lag or to be cut off from the controller")

// A metadataOffset is how much of the metadata log a broker has taken in, or why it did not say.
type metadataOffset struct {
	broker *kgo.Broker
	offset int64
	kraft  bool
	quorum bool // it passes DescribeQuorum on
	// moving means that its log has grown, and that the controller then said where the log ends.
	moving bool
	end    int64
	err    error
}

// newest returns the broker with the newest metadata; whole says that these are all the cluster's brokers.
//
// A broker that is silent may know more than all the others, however many they are. Short of
// hearing from each, the log must be seen to grow, and to reach where the controller says it ends.
func newest(ctx context.Context, brokers []*kgo.Broker, whole bool) (*kgo.Broker, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answers := pollBrokers(ctx, brokers)
	var (
		best   metadataOffset
		heard  = map[*kgo.Broker]bool{}
		failed = map[*kgo.Broker]bool{}
		cause  = errors.New("no broker is ready")
		goal   int64
		moving bool
	)
	for len(heard) > 0 || len(failed) < len(brokers) {
		var a metadataOffset
		select {
		case a = <-answers:
		case <-ctx.Done():
			if len(heard) == 0 {
				return nil, ctx.Err()
			}
			return nil, errCutOff
		}
		if a.err != nil {
			failed[a.broker], cause = true, a.err
			continue
		}
		if len(heard) == 0 {
			defer time.AfterFunc(growthWait, cancel).Stop()
		}
		if len(heard) == 0 || a.offset > best.offset {
			best = a
		}
		switch {
		case !heard[a.broker]:
			heard[a.broker] = true
		case !best.kraft:
			return best.broker, nil // old metadata cannot be told from new
		case a.moving && !moving:
			goal, moving = a.end, true
		}
		if whole && len(heard) == len(brokers) || moving && best.offset >= goal {
			return best.broker, nil
		}
	}
	return nil, cause
}

// pollBrokers asks each broker for its metadata offset again and again, until the context ends.
func pollBrokers(ctx context.Context, brokers []*kgo.Broker) <-chan metadataOffset {
	answers := make(chan metadataOffset)
	for _, b := range brokers {
		go func() {
			lowest := int64(math.MaxInt64)
			for again := true; again; again = retry.Sleep(ctx, pollPause) {
				now := metadataOffsetOf(ctx, b)
				if now.err == nil {
					// Asked here, a controller that does not answer holds up no other broker.
					if lowest = min(lowest, now.offset); now.offset > lowest {
						now.end, now.moving = lastCommitted(ctx, now)
					}
				}
				select {
				case answers <- now:
				case <-ctx.Done():
				}
			}
		}()
	}
	return answers
}

// metadataOffsetOf needs no permission: KRaft gives the offset as the epoch of its features. Elsewhere brokers tie.
func metadataOffsetOf(ctx context.Context, b *kgo.Broker) metadataOffset {
	req := kmsg.NewPtrApiVersionsRequest()
	req.ClientSoftwareName, req.ClientSoftwareVersion = "topicguard", "1"
	resp, err := req.RequestWith(ctx, b)
	if err == nil {
		err = kerr.ErrorForCode(resp.ErrorCode)
	}
	if err != nil {
		return metadataOffset{broker: b, err: err}
	}
	versioned := slices.ContainsFunc(resp.FinalizedFeatures, func(f kmsg.ApiVersionsResponseFinalizedFeature) bool { return f.Name == "metadata.version" })
	return metadataOffset{
		broker: b, offset: resp.FinalizedFeaturesEpoch,
		kraft:  versioned && resp.FinalizedFeaturesEpoch > 1, // kfake always says 1; a real log is longer before a broker serves
		quorum: slices.ContainsFunc(resp.ApiKeys, func(k kmsg.ApiVersionsResponseApiKey) bool { return k.ApiKey == kmsg.DescribeQuorum.Int16() }),
	}
}

// lastCommitted asks the controller, through a broker, for the last offset of the metadata log.
// It is 0 where the controller will not say, as without Describe on the cluster.
func lastCommitted(ctx context.Context, through metadataOffset) (offset int64, answered bool) {
	if !through.quorum {
		return 0, true
	}
	req := kmsg.NewPtrDescribeQuorumRequest()
	req.Topics = []kmsg.DescribeQuorumRequestTopic{{Topic: "__cluster_metadata", Partitions: []kmsg.DescribeQuorumRequestTopicPartition{{}}}}
	resp, err := req.RequestWith(ctx, through.broker)
	if err == nil {
		err = kerr.ErrorForCode(resp.ErrorCode)
	}
	if err != nil || len(resp.Topics) != 1 || len(resp.Topics[0].Partitions) != 1 {
		// A broker that fails to pass the question on says "unknown server error".
		return 0, err != nil && !Transient(err) && !errors.Is(err, kerr.UnknownServerError)
	}
	p := resp.Topics[0].Partitions[0]
	return p.HighWatermark - 1, p.ErrorCode == 0 && p.HighWatermark > 0
}
