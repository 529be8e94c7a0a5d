package watch

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/topicguard/topicguard/internal/model/finding"
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("topicguard_"+name, help, labels, nil)
}

var (
	verdictMetric   = describe("verdict", "1 for the present verdict, and 0 for the other two.", "verdict")
	findingsMetric  = describe("findings", "Findings of the last check. Info and waived ones are left out.", "rule", "level", "topic", "group", "owner")
	lagMetric       = describe("group_lag_records", "Records that wait for a declared group.", "group")
	reachableMetric = describe("cluster_reachable", "1 if the last check reached the cluster.")
	contractMetric  = describe("contract_valid", "Whether the contract on disk loads. While it does not, the last good one is used.")
	lastCheckMetric = describe("last_check_timestamp_seconds", "When the last check ended.")
	durationMetric  = describe("check_duration_seconds", "How long the last check took.")
	checksMetric    = describe("checks_total", "Checks made.")
	repairsMetric   = describe("repairs_total", "Steps that --repair has taken.")
)

// Describe is empty because the series come and go with the findings.
func (server) Describe(chan<- *prometheus.Desc) {}

// Collect makes the series anew from the last check, so none outlives its finding.
func (s server) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	now, verdict := s.current(), finding.Undecided
	if now != nil {
		verdict = now.report.Verdict
	}
	for _, v := range []finding.Verdict{finding.Pass, finding.Fail, finding.Undecided} {
		gauge(verdictMetric, one(v == verdict), string(v))
	}
	if now == nil {
		return
	}
	gauge(reachableMetric, one(now.reachable))
	gauge(contractMetric, one(now.contractValid))
	gauge(lastCheckMetric, float64(now.at.UnixMilli())/1000)
	gauge(durationMetric, now.took.Seconds())
	out <- prometheus.MustNewConstMetric(checksMetric, prometheus.CounterValue, float64(now.checks))
	out <- prometheus.MustNewConstMetric(repairsMetric, prometheus.CounterValue, float64(now.repairs))
	counts := map[[5]string]float64{}
	for _, f := range now.report.Findings {
		if f.Level != finding.Info && f.Level != finding.Waived {
			counts[[5]string{f.Rule, string(f.Level), label(f.Topic), label(f.Group), label(f.Owner)}]++
		}
	}
	for labels, n := range counts {
		gauge(findingsMetric, n, labels[:]...)
	}
	for _, run := range now.drills {
		collectDrill(out, run)
	}
	for _, lag := range now.report.Lag {
		if lag.Lag != nil {
			gauge(lagMetric, float64(*lag.Lag), label(lag.Group))
		}
	}
}

func label(text string) string { return strings.ToValidUTF8(text, "?") }

func one(is bool) float64 {
	if is {
		return 1
	}
	return 0
}
