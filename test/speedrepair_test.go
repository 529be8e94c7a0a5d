package test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/topicguard/topicguard/test/testenv"
)

// benchmarkRepair makes 100,000 of 2 million keys wrong, and holds their repair against the drill that finds them.
func benchmarkRepair(b *testing.B) {
	const records, keys = 5_000_000, 2_000_000
	w, _ := ownKafka(b)
	db, err := testenv.StartPostgres()
	w.must(err)
	defer db.Close()
	w.env["DB"] = db.URL
	w.customerTable(db, "t", w.customers(records, keys))
	w.state(customerSource("t") + ", repair: {via: rows, limit: 10%}")
	round, peak := 0, 0.0
	for _, settle := range []string{"10s", "0"} {
		var ratios []float64
		for range 3 {
			// A changed key is one that is stale and one that is missing.
			round++
			w.exec(db.DB, fmt.Sprintf("update t set version = version + 1 where id %% 40 = %d", round),
				fmt.Sprintf("update t set k = 'customer-' || (id + %d) where id %% 80 = %d", keys, 10+round))
			flags := []string{w.name("@s"), "--memory", "256MiB", "--settle", settle}
			drill := w.process(append([]string{"drill"}, flags...)...)
			drilled := timed(func() { _ = drill.Run() })
			if drill.ProcessState.ExitCode() != 1 {
				b.Fatal("the drill has found nothing")
			}
			repaired := timed(func() {
				peak = max(peak, w.peakMiB(append([]string{"repair", "--yes", "--allow", "data-loss"}, flags...)...))
			})
			fmt.Printf("    settle %s: drill %.1f s, repair %.1f s\n", settle, drilled, repaired)
			ratios = append(ratios, repaired/drilled)
		}
		b.ReportMetric(slices.Sorted(slices.Values(ratios))[1], "x-drill-with-settle-"+settle)
	}
	b.ReportMetric(peak, "MiB")
}
