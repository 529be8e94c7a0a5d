package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// ConfigValue returns one effective config of a topic, or "" if the broker has no such key.
// Unlike Read it keeps the error, for a caller that can do without the permission.
func (c *Client) ConfigValue(ctx context.Context, topic, key string) (value string, err error) {
	use := func(_ string, configs []kmsg.DescribeConfigsResponseResourceConfig) {
		for _, config := range configs {
			if config.Name == key {
				value = deref(config.Value)
			}
		}
	}
	failed := c.gather(ctx, []string{topic}, func(ctx context.Context, batch []string, settle func(string, error)) error {
		return describeConfigs(ctx, c, kmsg.ConfigResourceTypeTopic, batch, []string{key}, settle, use)
	})
	return value, failed[topic]
}
