package contract

import (
	"fmt"
	"strings"

	"github.com/topicguard/topicguard/internal/base/units"
)

// Repair says how `repair` publishes missing and different keys again, and how many keys it may touch.
type Repair struct {
	Via    string // ViaRows, ViaDebezium, or "" to only list those keys
	Signal Signal
	limit  Stated[limit]
}

// The publishers that a contract can name.
const (
	ViaRows     = "rows"
	ViaDebezium = "debezium"
)

// A Signal is where a Debezium connector takes requests for an incremental snapshot.
type Signal struct{ Topic, Prefix, Table string }

// A limit is a count of keys, or else a share of the live ones.
type limit struct {
	count int64
	share float64
}

// Limit returns the most keys that a repair may touch in a topic with so many live ones.
func (r Repair) Limit(liveKeys int64) int64 {
	if !r.limit.IsStated() {
		return max(100, liveKeys/100)
	}
	// The small addition keeps 29% of 100 from being 28.
	return r.limit.Value.count + int64(r.limit.Value.share*float64(liveKeys)+1e-6)
}

func parseLimit(text string) (limit, error) {
	if strings.HasSuffix(text, "%") {
		share, err := units.Percent(text)
		return limit{share: share}, err
	}
	count, err := units.Int(text)
	if err != nil || count < 0 {
		return limit{}, fmt.Errorf("%q is neither a count such as 500 nor a share such as 1%%", text)
	}
	return limit{count: count}, nil
}

var repairShape = object("What `repair` may do.", fields{
	"via": choice("Who publishes missing and different keys again. Unset: they are only listed.", ViaRows, ViaDebezium),
	"signal": object("For via: debezium.", fields{
		"topic":  checked("The connector's signal.kafka.topic.", notEmpty, "string"),
		"prefix": checked("The connector's topic.prefix.", notEmpty, "string"),
		"table":  checked("The table as the connector names it, such as public.customers.", notEmpty, "string"),
	}),
	"limit": readable("The most keys to touch: a count, or a share of the live keys. Default 1%, and at least 100.", parseLimit, "integer"),
})

func buildRepair(n *Node) Repair {
	signal := n.Get("signal")
	return Repair{
		Via:    n.Get("via").Text(),
		Signal: Signal{Topic: signal.Get("topic").Text(), Prefix: signal.Get("prefix").Text(), Table: signal.Get("table").Text()},
		limit:  stated(n.Get("limit"), parseLimit),
	}
}

func (r Repair) problem() string {
	if r.Via == ViaDebezium && (r.Signal.Topic == "" || r.Signal.Prefix == "" || r.Signal.Table == "") {
		return "repair.via debezium needs repair.signal, with topic, prefix and table"
	}
	return ""
}
