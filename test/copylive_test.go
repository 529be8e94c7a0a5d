package test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/test/sourcetest"
	"github.com/topicguard/topicguard/test/testenv"
)

func profileOf(n int) string {
	return fmt.Sprintf(`{"n":%d,"price":1.50,"active":true,"note":null,"tags":["a","b"]}`, n)
}

// quietKeys fills @s, and returns the records that give a copy one stale, one missing and one different key.
func (w *world) quietKeys() (plants []*kgo.Record) {
	w.stateTopic(1)
	specs := []string{"stale=" + profileOf(0), "stale=∅", "missing=" + profileOf(0), "different=" + profileOf(0)}
	for i := range 300 {
		specs = append(specs, fmt.Sprintf("quiet%d=%s", i, profileOf(i)))
	}
	w.putAt("@s", time.Now().Add(-time.Minute), specs...)
	for _, spec := range []string{"stale=" + profileOf(0), "missing=∅", "different=" + profileOf(1)} {
		plants = append(plants, w.record("@s", spec))
	}
	return plants
}

// meanwhile runs step again and again until stop is called.
func (w *world) meanwhile(step func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(w.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for ctx.Err() == nil {
			if err := step(ctx); err != nil && ctx.Err() == nil {
				w.Error(err)
				return
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

// keepChanging changes one key without rest, and makes and deletes others.
func (w *world) keepChanging() (stop func()) {
	cl, n := w.producer(), 0
	return w.meanwhile(func(ctx context.Context) error {
		n++
		time.Sleep(40 * time.Millisecond)
		return cl.ProduceSync(ctx, w.record("@s", "hot="+profileOf(n)),
			w.record("@s", fmt.Sprintf("new%d=%s", n, profileOf(n))), w.record("@s", fmt.Sprintf("new%d=∅", n-20))).FirstErr()
	})
}

// findsThePlants drills the copy under live writes, and wants the three planted keys and no other.
func (w *world) findsThePlants(name string) {
	w.Helper()
	_, quiet := w.bounds("@s")
	defer w.keepChanging()()
	w.eventually("the writer has begun", func() bool {
		_, end := w.bounds("@s")
		return end > quiet+100
	})
	r := w.run("drill --settle 2s --show-data --copy "+name).exits(1).finds(copyIsStale, copyLacks, copyIsDifferent)
	for brief, key := range map[string]string{copyIsStale: "stale", copyLacks: "missing", copyIsDifferent: "different"} {
		if f := r.finding(brief); f.Count != 1 || *f.Examples[0].Key != key {
			w.Fatal(r)
		}
	}
	if r.finding(copyIsStale).Cause != "missed-tombstone" || !slices.Contains(r.briefs(finding.Warning), "warning copy/different @s") {
		w.Fatalf("want the missed tombstone, and the hot key seen in passing: %s", r)
	}
}

// drillLiveCopy keeps a store up to date with a consumer that calls apply, and plants three faults in it.
func drillLiveCopy(t *testing.T, spec string, apply func(context.Context, []*kgo.Record) error) {
	w := fakeWorld(t)
	plants := w.quietKeys()
	w.state("key: {format: string}, copies: {store: " + spec + "}")
	w.must(apply(w.Context(), w.records("@s")))
	w.drill("--copy store").exits(0).causes()
	w.must(apply(w.Context(), plants))

	_, end := w.bounds("@s")
	consumer := w.client(kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{w.name("@s"): {0: kgo.NewOffset().At(end)}}))
	defer w.meanwhile(func(ctx context.Context) error {
		records := consumer.PollFetches(ctx).Records()
		time.Sleep(100 * time.Millisecond) // so that the copy is always behind
		return apply(ctx, records)
	})()
	w.findsThePlants("store")
}

func TestALiveCopyInValkey(t *testing.T) {
	server := sourcetest.Store(t, "valkey", func() (*testenv.Store, error) { return testenv.StartValkey() })
	client := goredis.NewClient(&goredis.Options{Addr: server.Addr})
	defer client.Close()
	for prefix, command := range map[string][]any{
		"string": {"EVAL", "return redis.call('SET', KEYS[1], ARGV[1])", 1},
		// As applications do, it leaves nulls out and keeps lists as JSON.
		"hash": {"EVAL", `for field, value in pairs(cjson.decode(ARGV[1])) do
			if value ~= cjson.null then redis.call('HSET', KEYS[1], field, cjson.encode(value)) end
		end return 1`, 1},
	} {
		t.Run(prefix, func(t *testing.T) {
			spec := fmt.Sprintf("{url: 'redis://%s', keys: '%s:{id}'}", server.Addr, prefix)
			drillLiveCopy(t, spec, func(ctx context.Context, records []*kgo.Record) error {
				pipe := client.Pipeline()
				for _, r := range records {
					if name := prefix + ":" + string(r.Key); r.Value == nil {
						pipe.Del(ctx, name)
					} else {
						pipe.Do(ctx, append(slices.Clone(command), name, r.Value)...)
					}
				}
				_, err := pipe.Exec(ctx)
				return err
			})
		})
	}
}

func TestALiveCopyInMongoDB(t *testing.T) {
	server := sourcetest.Store(t, "mongodb", func() (*testenv.Store, error) { return testenv.StartMongoDB() })
	url := "mongodb://" + server.Addr + "/shop"
	client, err := mongo.Connect(options.Client().ApplyURI(url))
	sourcetest.Must(t, err)
	defer client.Disconnect(t.Context()) //nolint:errcheck // the server ends next
	drillLiveCopy(t, "{url: '"+url+"', table: profiles, key: _id}", func(ctx context.Context, records []*kgo.Record) error {
		var writes []mongo.WriteModel
		for _, r := range records {
			id, doc := bson.M{"_id": string(r.Key)}, bson.D{}
			if r.Value == nil {
				writes = append(writes, mongo.NewDeleteOneModel().SetFilter(id))
				continue
			}
			if err := bson.UnmarshalExtJSON(r.Value, false, &doc); err != nil {
				return err
			}
			writes = append(writes, mongo.NewReplaceOneModel().SetFilter(id).SetReplacement(doc).SetUpsert(true))
		}
		_, err := client.Database("shop").Collection("profiles").BulkWrite(ctx, writes)
		return err
	})
}

func TestALiveCopyInOpenSearch(t *testing.T) {
	server := sourcetest.Store(t, "opensearch", testenv.StartOpenSearch)
	drillLiveCopy(t, "{url: 'opensearch://"+server.Addr+"?tls=false', table: profiles, key: _id}", func(_ context.Context, records []*kgo.Record) error {
		var bulk strings.Builder
		for _, r := range records {
			if r.Value == nil {
				fmt.Fprintf(&bulk, "{\"delete\":{\"_id\":%q}}\n", r.Key)
			} else {
				fmt.Fprintf(&bulk, "{\"index\":{\"_id\":%q}}\n%s\n", r.Key, r.Value)
			}
		}
		response, err := http.Post("http://"+server.Addr+"/profiles/_bulk?refresh=true", "application/json", strings.NewReader(bulk.String()))
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if answer, err := io.ReadAll(response.Body); err != nil || !strings.Contains(string(answer), `"errors":false`) {
			return fmt.Errorf("%w: %.500s", err, answer)
		}
		return nil
	})
}

func TestALiveCopyAcrossMirrorMaker(t *testing.T) {
	if !testenv.Wants("mirrormaker") || len(testenv.KafkaVersions()) == 0 {
		t.Skip("needs TEST_KAFKA, and mirrormaker in TEST_DATABASES")
	}
	w := realWorld(t, testenv.KafkaVersions()[0])
	target, err := testenv.StartKafka(w.real.Version)
	w.must(err)
	t.Cleanup(target.Close)
	plants := w.quietKeys()
	mirror, err := testenv.StartMirrorMaker(w.real, target, w.name("@s"))
	w.must(err)
	t.Cleanup(mirror.Close)

	w.env["DR"] = target.Addr
	w.state("copies: {mirror: {url: 'kafka://dr/main.@s'}}", "clusters: {dr: {bootstrap: '${DR}'}}")
	w.eventually("the mirror has caught up", func() bool {
		time.Sleep(500 * time.Millisecond) // the worker needs the processor to start
		return w.drill("--copy mirror --timeout 2s").exit == 0
	})
	for _, r := range plants {
		r.Topic = w.name("main.@s")
	}
	w.must(newWorld(t, target.Addr).producer().ProduceSync(w.Context(), plants...).FirstErr())
	w.findsThePlants("mirror")
}
