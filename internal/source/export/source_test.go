package export_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/internal/source/export"
	"github.com/topicguard/topicguard/test/sourcetest"
)

var state = &contract.State{Key: contract.Key{Format: contract.String}, Value: contract.Value{Format: contract.JSON}}

func TestConformance(t *testing.T) {
	write := func(t *testing.T, rows []sourcetest.Row) string {
		var text strings.Builder
		add := export.NewWriter(&text, state, true)
		for _, row := range rows {
			sourcetest.Must(t, add(export.Record{Key: []byte(row.ID), Value: row.JSON()}))
		}
		return sourcetest.Write(t, "a.jsonl", text.String())
	}
	sourcetest.Run(t, sourcetest.Fixture{Make: write, Config: source.Config{State: state}})
}

func TestARowHasItsLineAndItsOwnHeaders(t *testing.T) {
	path := sourcetest.Write(t, "a.jsonl", `
{"topicguard_export":1,"key":"a","value":1,"partition":2,"offset":3,"headers":[{"key":"h","value_base64":"eA=="}]}
{"topicguard_export":1,"key":"b","value":1}`)
	src := sourcetest.Open(t, source.Config{Location: sourcetest.At(path), State: state})
	var got []string
	sourcetest.Must(t, src.Scan(t.Context(), func(r source.Row) error {
		got = append(got, fmt.Sprintf("line %d: %d@%d %q", r.Number, r.Record.Partition, r.Record.Offset, r.Record.Header("h")))
		return nil
	}))
	sourcetest.SameRows(t, got, `line 2: 2@3 "x"`, `line 3: 0@0 ""`)
}
