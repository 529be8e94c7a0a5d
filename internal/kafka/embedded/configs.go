package embedded

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/internal/model/topicconfig"
)

var (
	topicDefaults  = topicconfig.Defaults()
	brokerDefaults = map[string]string{
		"auto.create.topics.enable": "true", "num.partitions": "1", "default.replication.factor": "1",
		"log.cleanup.policy": "delete", "log.retention.hours": "168", "log.retention.bytes": "-1", "log.segment.bytes": "1073741824", "log.roll.hours": "168",
		"log.cleaner.delete.retention.ms": "86400000", "log.cleaner.min.compaction.lag.ms": "0", "log.message.timestamp.type": "CreateTime",
		"message.max.bytes": "1048588", "min.insync.replicas": "1", "unclean.leader.election.enable": "false", "compression.type": "producer",
	}
)

// describeConfigs answers in kfake's place, which knows ten defaults and gets some of them wrong.
func (b *Broker) describeConfigs(req *kmsg.DescribeConfigsRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.DescribeConfigsResponse)
	for _, asked := range req.Resources {
		r := kmsg.DescribeConfigsResponseResource{ResourceType: asked.ResourceType, ResourceName: asked.ResourceName}
		if asked.ResourceType == kmsg.ConfigResourceTypeBroker {
			r.Configs = configs(brokerDefaults, nil, asked.ConfigNames)
		} else if info := b.TopicInfo(asked.ResourceName); info != nil {
			r.Configs = configs(topicDefaults, info.Configs, asked.ConfigNames)
		} else {
			r.ErrorCode = kerr.UnknownTopicOrPartition.Code
		}
		resp.Resources = append(resp.Resources, r)
	}
	return resp
}

func configs(defaults map[string]string, set map[string]*string, asked []string) []kmsg.DescribeConfigsResponseResourceConfig {
	names := slices.AppendSeq(slices.Collect(maps.Keys(defaults)), maps.Keys(set))
	slices.Sort(names)
	var out []kmsg.DescribeConfigsResponseResourceConfig
	for _, name := range slices.Compact(names) {
		if len(asked) > 0 && !slices.Contains(asked, name) {
			continue
		}
		config := kmsg.DescribeConfigsResponseResourceConfig{Name: name, Value: new(defaults[name]), Source: kmsg.ConfigSourceDefaultConfig, IsDefault: true}
		if value := set[name]; value != nil {
			config.Value, config.Source, config.IsDefault = value, kmsg.ConfigSourceDynamicTopicConfig, false
		}
		out = append(out, config)
	}
	return out
}

// createdConfigs completes kfake's answer to a create, whose missing sources make Java's admin client throw.
func createdConfigs(sent []kmsg.CreateTopicsResponseTopicConfig) (all []kmsg.CreateTopicsResponseTopicConfig) {
	set := map[string]*string{}
	for _, c := range sent {
		set[c.Name] = c.Value
	}
	for _, c := range configs(topicDefaults, set, nil) {
		all = append(all, kmsg.CreateTopicsResponseTopicConfig{Name: c.Name, Value: c.Value, Source: int8(c.Source)})
	}
	return all
}
