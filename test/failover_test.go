package test

import (
	"io"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Each of these is one thing that a fault can cause, made to happen every time.

// statedFormats spares a drill the detection of formats, so that its first fetch is the replay's.
const statedFormats = "key: {format: string}, value: {format: json, envelope: none}"

// answer lets a function answer in kfake's place, or return nil.
func answer[Q kmsg.Request](w *world, key kmsg.Key, reply func(req Q, broker int32) kmsg.Response) {
	w.fake.ControlKey(int16(key), func(req kmsg.Request) (kmsg.Response, error, bool) {
		w.fake.KeepControl()
		resp := reply(req.(Q), w.fake.CurrentNode())
		if resp != nil {
			resp.SetVersion(req.GetVersion())
		}
		return resp, nil, resp != nil
	})
}

// atFirst acts before the first request of a kind.
func atFirst(want kmsg.Key, act func()) kgo.Opt {
	var once sync.Once
	return tap(func(key kmsg.Key, _ []byte) error {
		if key == want {
			once.Do(act)
		}
		return nil
	}).option()
}

func TestALogThatANewLeaderCutShortIsUnknown(t *testing.T) {
	sideBySide(t)
	g := fakeRig(t)
	g.createOn(g.world, "@s", 1, compacted...)
	g.put("a=1", "b=1")
	g.state(statedFormats)
	g.drill("", atFirst(kmsg.Fetch, g.moveLeaders)).exits(0).counts(2, 0, 2)
	answer(g.world, kmsg.OffsetForLeaderEpoch, func(req *kmsg.OffsetForLeaderEpochRequest, _ int32) kmsg.Response {
		return &kmsg.OffsetForLeaderEpochResponse{Topics: []kmsg.OffsetForLeaderEpochResponseTopic{
			{Topic: req.Topics[0].Topic, Partitions: []kmsg.OffsetForLeaderEpochResponseTopicPartition{{EndOffset: 1}}},
		}}
	})
	g.drill("", atFirst(kmsg.Fetch, g.moveLeaders)).exits(3).says("lacks offsets 1 to 1")
}

// uncleanElection replaces a record that a drill has read by another at the same offset.
func uncleanElection(g *rig) {
	controller, _ := g.quorum()
	leader, follower := (controller+1)%3, (controller+2)%3
	g.createOn(g.world, "@s", 1, append(compacted, "min.insync.replicas=1", "unclean.leader.election.enable=true")...)
	var move kadm.AlterPartitionAssignmentsReq
	move.Assign(g.name("@s"), 0, []int32{leader, follower})
	_, err := g.admin.AlterPartitionAssignments(g.Context(), move)
	g.must(err)
	g.elect(func(topic string, p kmsg.MetadataResponseTopicPartition) bool {
		return topic != g.name("@s") || p.Leader == leader && len(p.Replicas) == 2
	})
	g.put("a=1")
	g.avoid(follower)
	g.cluster.Isolate(follower, true)
	g.awaitBrokers(2)
	g.put("b=1")
	g.state(statedFormats + ", source: {url: truth.csv}")
	g.write("truth.csv", "key,value\na,1\nb,1\n")
	var fetched atomic.Bool
	var once sync.Once
	g.drill("--timeout 5m", tap(func(key kmsg.Key, _ []byte) error {
		if key == kmsg.Metadata && fetched.Load() {
			once.Do(func() {
				g.kill(leader)
				g.cluster.Isolate(follower, false)
				g.onEach("the follower leads", func(id int32) bool {
					resp, err := askOf[*kmsg.MetadataResponse](g, id, &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: new(g.name("@s"))}}})
					return err == nil && resp.Topics[0].Partitions[0].Leader == follower
				})
				g.put("b=2")
			})
		}
		fetched.CompareAndSwap(false, key == kmsg.Fetch)
		return nil
	}).option()).exits(3).says("lacks offsets 1 to 1")
	g.drill("-b " + g.addr).exits(1).causes("error drill/different fields-differ 1")
}

func TestATopicThatIsCreatedAgainBeforeItsFirstFetchIsUnknown(t *testing.T) {
	sideBySide(t)
	for _, key := range []kmsg.Key{kmsg.DescribeConfigs, kmsg.ListOffsets} {
		w := fakeWorld(t)
		w.migration("", "a,1")
		recreate := func() {
			w.must(w.fake.DeleteTopic(w.name("@s")))
			w.stateTopic(2)
		}
		w.put("a=1")
		w.drill("@s", atFirst(key, recreate)).exits(3).says("re-created")
		w.put("a=1")
		w.migrate("publish --yes", atFirst(key, recreate)).exits(3).says("re-created")
	}
}

func TestAWriteThatIsAcknowledgedAndLostIsUnknown(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.migration("", "a,1")
	w.put("a=1")
	var once sync.Once
	answer(w, kmsg.Produce, func(req *kmsg.ProduceRequest, _ int32) (resp kmsg.Response) {
		once.Do(func() {
			resp = &kmsg.ProduceResponse{Topics: []kmsg.ProduceResponseTopic{
				{Topic: req.Topics[0].Topic, TopicID: req.Topics[0].TopicID, Partitions: []kmsg.ProduceResponseTopicPartition{{}}},
			}}
		})
		return resp
	})
	w.migrate("publish --yes").exits(3).says("lost records that it acknowledged")
	w.migrate("publish --yes").exits(0)
	w.holds("@new", "1=1")
}

func TestGrowthWaitsForABrokerThatIsRestarting(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.create("@s", 1)
	w.contract(`topics: {"@s": {partitions: 2}}`)
	w.fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.CreatePartitions}, Err: kerr.InvalidReplicationFactor, Count: 2})
	w.run("apply --yes").exits(0).takes("done grow @s")
}

func TestAChangeThatLandsAfterTheDeadlineIsReadBack(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.create("@s", 1)
	w.contract(`topics: {"@s": {partitions: 2}}`)
	first := sync.OnceValue(time.Now)
	w.run("apply --yes --timeout 4s", tap(func(key kmsg.Key, _ []byte) error {
		if key != kmsg.CreatePartitions {
			return nil
		} else if time.Since(first()) < 1500*time.Millisecond {
			return io.ErrClosedPipe
		}
		time.Sleep(3 * time.Second)
		return nil
	}).option()).exits(0).takes("done grow @s")
}
