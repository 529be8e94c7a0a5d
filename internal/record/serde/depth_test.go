package serde

import (
	"bytes"
	"encoding/binary"
	"testing"
)

func TestAValuePastTheLimitOfNestingDoesNotDecode(t *testing.T) {
	avro := compiled(t, Avro, `{"type":"record","name":"Node","fields":[{"name":"next","type":["null","Node"]}]}`)
	proto := compiled(t, Protobuf, `syntax = "proto3"; message Node { Node next = 1; }`)
	for levels, fits := range map[int]bool{maxDepth - 10: true, maxDepth + 10: false} {
		var message []byte
		for range levels {
			message = append(binary.AppendUvarint([]byte{10}, uint64(len(message))), message...)
		}
		if _, err := read(proto, append([]byte{0}, message...)); (err == nil) != fits {
			t.Errorf("Protobuf of %d levels: %v", levels, err)
		}
		if _, err := read(avro, append(bytes.Repeat([]byte{2}, levels), 0)); (err == nil) != fits {
			t.Errorf("Avro of %d levels: %v", levels, err)
		}
	}
}
