package replay

import (
	"reflect"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func onWire(r kmsg.Record) []byte {
	r.Length = 0 // which takes one byte
	r.Length = int32(len(r.AppendTo(nil)) - 1)
	return r.AppendTo(nil)
}

func FuzzRecordIsReadAsKmsgReadsIt(f *testing.F) {
	f.Add(onWire(kmsg.Record{}))
	f.Add(onWire(kmsg.Record{Key: []byte{}, Value: []byte{}, TimestampDelta64: -1 << 40, OffsetDelta: 1<<31 - 1}))
	f.Add(onWire(kmsg.Record{Key: []byte("k"), Value: make([]byte, 300), Headers: []kmsg.Header{{Key: "b"}, {Key: "a", Value: []byte{}}, {Key: "", Value: []byte("v")}}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		var want kmsg.Record
		err := want.ReadFrom(data)
		got := Record{Headers: []kmsg.Header{{Key: "a", Value: []byte("left over")}}}
		r := recordReader{data: data}
		if !r.next(&got) {
			if err == nil && reflect.DeepEqual(onWire(want), data) {
				t.Fatalf("refused %+v", want)
			}
			return
		} else if err != nil {
			return // a number that is padded past kmsg's limit
		}
		if !reflect.DeepEqual(got, Record{
			Offset: int64(want.OffsetDelta), Timestamp: want.TimestampDelta64, Key: want.Key, Value: want.Value, Headers: append([]kmsg.Header{}, want.Headers...),
		}) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}

func TestARecordThatIsNotAsLongAsItSaysIsRefused(t *testing.T) {
	whole := onWire(kmsg.Record{Key: []byte("k"), Value: []byte("v"), Headers: []kmsg.Header{{Key: "h", Value: []byte("v")}}})
	wrong := [][]byte{append([]byte{whole[0] - 2}, whole[1:]...), append(append([]byte{whole[0] + 2}, whole[1:]...), 0)}
	for cut := range whole {
		wrong = append(wrong, whole[:cut])
	}
	for _, data := range wrong {
		if r := (recordReader{data: data}); r.next(new(Record)) {
			t.Errorf("%x passes", data)
		}
	}
}
