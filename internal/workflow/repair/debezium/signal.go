// Package debezium writes the signals that ask a connector to send some rows again. It does no I/O.
package debezium

import (
	"encoding/json"
	"errors"
	"regexp"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/state/compose"
)

// BatchKeys is how many rows to put in one signal. The connector reads that many in one chunk, of 1,024 by default.
// It also keeps the filter of every waiting signal in its offsets, so a caller should not send many ahead.
const BatchKeys = 500

// maxBytes keeps a signal, and the offsets that repeat it, well within Kafka's default limit on a record.
const maxBytes = 512 << 10

type signal struct {
	Type string   `json:"type"`
	Data snapshot `json:"data"`
}

type snapshot struct {
	Type       string      `json:"type"`
	Tables     []string    `json:"data-collections"`
	Conditions []condition `json:"additional-conditions"`
}

type condition struct {
	Table  string `json:"data-collection"`
	Filter string `json:"filter"`
}

// Signal returns the record that asks for an incremental snapshot of just these rows. The connector reads
// only partition 0 of its signal topic. Kind is the source's, and each row has the cells of the key's columns.
// The error is a compose.Unknown if any one key cannot be written safely.
func Signal(spec contract.Signal, kind string, key []decode.Column, rows [][][]byte) (recordKey, value []byte, err error) {
	d, ok := dialects[kind]
	if !ok {
		return nil, nil, mistake.Errorf("repair.via debezium needs a PostgreSQL or MySQL source")
	}
	if len(key) == 0 || len(rows) == 0 {
		return nil, nil, errors.New("a signal without keys would ask for the whole table")
	}
	filter, err := d.filter(key, rows)
	if err != nil {
		return nil, nil, err
	}
	table := regexp.QuoteMeta(spec.Table) // Java reads these escapes alike
	value, err = json.Marshal(signal{"execute-snapshot", snapshot{"incremental", []string{table}, []condition{{table, filter}}}})
	if err != nil {
		return nil, nil, err
	}
	if len(value) > maxBytes {
		return nil, nil, compose.Unknown{Why: "the keys are too long for one signal"}
	}
	return []byte(spec.Prefix), value, nil
}
