package drill

import (
	"context"
	"fmt"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/internal/source/topic"
)

// reach points a source that is a topic on another cluster at that cluster. The caller calls done once the source is open.
func (from origin) reach(ctx context.Context, own string, c *source.Config) (done func(), _ error) {
	if !topic.IsElsewhere(c.Location) {
		return func() {}, nil
	}
	name, there, err := topic.Elsewhere(c.Location)
	if err != nil {
		return nil, err
	}
	if from.connect == nil {
		return nil, mistake.Errorf("this command cannot read a topic on another cluster")
	}
	other, done, err := from.connect(name)
	if err != nil {
		return nil, mistake.Mark(fmt.Errorf("the cluster %s: %w", name, err))
	}
	if there == own {
		err = refuseSame(ctx, c.Cluster, other, name, own)
	}
	if err != nil {
		done()
		return nil, err
	}
	c.Cluster, c.Location.Path = other, there
	return done, nil
}

// refuseSame refuses another name for the drill's own cluster, since a topic always equals itself.
func refuseSame(ctx context.Context, own, other *kafka.Client, name, topic string) error {
	q := cluster.Query{Topics: []string{topic}}
	here, there := own.Read(ctx, q), other.Read(ctx, q)
	switch {
	case there.Unreachable != "":
		return fmt.Errorf("the cluster %s: %s", name, there.Unreachable)
	case !there.Topic(topic).Present():
		return fmt.Errorf("the cluster %s: %w", name, errAbsent)
	case !here.Topic(topic).Present():
		return errAbsent
	case here.ID.Value == there.ID.Value && here.Topic(topic).ID == there.Topic(topic).ID:
		return mistake.Errorf("the cluster %s is the one that is being drilled, and a topic cannot be compared with itself", name)
	}
	return nil
}
