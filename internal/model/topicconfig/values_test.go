package topicconfig

import "testing"

func TestNormalize(t *testing.T) {
	for _, c := range []struct{ key, in, want string }{
		{Retention, "7d", "604800000"},
		{RetentionBytes, " 8MiB ", "8388608"},
		{MaxCompactionLag, never, never},
		{"min.cleanable.dirty.ratio", "0.001", "0.001"},
		{CleanupPolicy, "compact, delete", "compact,delete"},
		{"preallocate", "True", "true"},
		{"confluent.tier.local.hotset.ms", "1d", "86400000"},
		{"vendor.mode", "007", "007"},
	} {
		if got, err := Normalize(c.key, c.in); err != nil || got != c.want {
			t.Errorf("%s=%s: got %q, %v; want %q", c.key, c.in, got, err, c.want)
		}
	}
	for _, c := range [][2]string{
		{SegmentBytes, "2GiB"}, {SegmentBytes, "13"}, {Retention, "-2"}, {Retention, "8MiB"}, {MinInSync, "0"},
		{"compression.type", "none"}, {"compression.gzip.level", "0"}, {CleanupPolicy, "Compact"},
		{"preallocate", "yes"}, {"min.cleanable.dirty.ratio", "1.5"}, {"min.cleanable.dirty.ratio", "NaN"},
	} {
		if _, err := Normalize(c[0], c[1]); err == nil {
			t.Errorf("%s=%s was accepted", c[0], c[1])
		}
	}
}

func TestEqual(t *testing.T) {
	for _, c := range []struct {
		key, a, b string
		want      bool
	}{
		{CleanupPolicy, "compact,delete", "delete, compact", true},
		{CleanupPolicy, "compact", "compact,delete", false},
		{"min.cleanable.dirty.ratio", "0.0001", "1.0E-4", true},
		{"min.cleanable.dirty.ratio", "1", "1.0", true},
		{"min.cleanable.dirty.ratio", "0.001", "0.00", false},
		{MaxCompactionLag, never, "9223372036854775806", false},
		{"vendor.count", never, "9223372036854775806", false},
		{"vendor.flag", "TRUE", "true", true},
		{"message.timestamp.type", "createtime", "CreateTime", false},
		{"message.format.version", "2.7", "2.7-IV2", true},
		{Retention, "+007", "7", true},
	} {
		if Equal(c.key, c.a, c.b) != c.want || Equal(c.key, c.b, c.a) != c.want {
			t.Errorf("%s: %q and %q: want equal=%v", c.key, c.a, c.b, c.want)
		}
	}
}

func TestDefaultsAreLegal(t *testing.T) {
	for key, value := range Defaults() {
		if got, err := Normalize(key, value); err != nil || got != value {
			t.Errorf("%s=%s: %q, %v", key, value, got, err)
		}
	}
}
