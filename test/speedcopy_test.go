package test

import (
	"fmt"
	"testing"

	goredis "github.com/redis/go-redis/v9"

	"github.com/topicguard/topicguard/test/testenv"
)

// benchmarkCopy drills a million strings in Valkey, against a consumer and a reader that both discard what they get.
func benchmarkCopy(b *testing.B) {
	const keys = 1_000_000
	w, _ := ownKafka(b)
	server, err := testenv.StartValkey()
	w.must(err)
	defer server.Close()
	client := goredis.NewClient(&goredis.Options{Addr: server.Addr})
	defer client.Close()
	var batch []any
	for id, version := range w.customers(keys, keys) {
		batch = append(batch, fmt.Sprint("c:customer-", id), customer(id, int(version)))
		if len(batch) == 2000 {
			w.must(client.MSet(w.Context(), batch...).Err())
			batch = nil
		}
	}
	w.state("copies: {cache: {url: 'redis://" + server.Addr + "', keys: 'c:{key}'}}")
	var peak float64
	w.discard(keys) // for Java's compiler
	s := inTurn(b, 5, map[string]func(){
		"drill":    func() { peak = w.peakMiB("drill", "--copy", "cache") },
		"consumer": func() { w.discard(keys) },
		"read":     func() { w.discardStrings(client, keys) },
	})
	b.ReportMetric(s["drill"], "copy-s")
	b.ReportMetric(s["consumer"], "consumer-s")
	b.ReportMetric(s["read"], "read-s")
	b.ReportMetric(s["drill"]/(s["consumer"]+s["read"]), "copy-x-both")
	b.ReportMetric(peak, "copy-MiB")
}

// discardStrings sends each page's MGET in one pipeline with the next SCAN.
func (w *world) discardStrings(client *goredis.Client, want int) {
	names, cursor, err := client.Scan(w.Context(), 0, "c:*", 1000).Result()
	w.must(err)
	for more := true; more; {
		pipe := client.Pipeline()
		values := pipe.MGet(w.Context(), names...)
		next := pipe.Scan(w.Context(), cursor, "c:*", 1000)
		_, err := pipe.Exec(w.Context())
		w.must(err)
		want -= len(values.Val())
		more = cursor != 0
		names, cursor = next.Val()
	}
	if want != 0 {
		w.Fatal(want, "keys were not read")
	}
}
