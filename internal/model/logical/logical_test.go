package logical

import (
	"testing"
	"time"

	"github.com/go-faster/jx"
)

func rendered(t *testing.T, value string, schema, hint *Type) string {
	t.Helper()
	out, err := Render(nil, jx.DecodeStr(value), schema, hint)
	if err != nil {
		t.Fatalf("%s: %v", value, err)
	}
	return string(out)
}

// The encoded values are those of Python's int.to_bytes, base64 and datetime.
func TestRenderUndoesAnEncoding(t *testing.T) {
	cents := Type{Meaning: Decimal, Scale: 2}
	for _, c := range []struct {
		of          Type
		value, want string
	}{
		{cents, `"MDk="`, `123.45`},
		{cents, `"z8c="`, `-123.45`},
		{cents, `"AQ=="`, `0.01`},
		{cents, `"AIA="`, `1.28`},
		{cents, `"gA=="`, `-1.28`},
		{Type{Meaning: Decimal, Scale: -2}, `"Bw=="`, `700`},
		{cents, `{"scale":3,"value":"MDk="}`, `12.345`},
		{cents, `{ "VALUE": "MDk=", "Scale": 1, "other": [1] }`, `1234.5`},
		{Type{Meaning: Numeric, Scale: 2}, `"123.45"`, `123.45`},
		{Type{Meaning: Numeric}, `"NAN"`, `"NaN"`},
		{Type{Meaning: Date}, `19782`, `"2024-02-29"`},
		{Type{Meaning: Date}, `-1`, `"1969-12-31"`},
		{Type{Meaning: Clock, Unit: time.Microsecond}, `45296500000`, `"12:34:56.5"`},
		{Type{Meaning: Timestamp, Unit: time.Millisecond}, `1700000000123`, `"2023-11-14T22:13:20.123Z"`},
		{Type{Meaning: Timestamp, Unit: time.Microsecond}, `-1`, `"1969-12-31T23:59:59.999999Z"`},
		{Type{Meaning: Timestamp}, `"2024-01-01T09:00:00+09:00"`, `"2024-01-01T00:00:00Z"`},
		{Type{Meaning: Interval}, `"P1DT1.5S"`, `86401500000`},
		{Type{Meaning: Float32}, `0.10000000149011612`, `0.1`},
		{Type{Meaning: Bits}, `"AQI="`, `513`},
		{Type{Meaning: Hex}, `"fffe"`, `"//4="`},
		{Type{Meaning: Base64URL}, `"__4"`, `"//4="`},
		{Type{Meaning: JSON}, `"{\"a\": 1}"`, `{"a": 1}`},
		{Type{Meaning: Point}, `{"x": 1.5, "y": "-2", "wkb": "AQ==", "srid": null}`, `[1.5,-2]`},
		{Type{Meaning: Geometry}, `{"wkb":"AQI=","srid":4326}`, `"5hAAAAEC"`},
	} {
		if got := rendered(t, c.value, &c.of, nil); got != c.want {
			t.Errorf("%s became %s, want %s", c.value, got, c.want)
		}
	}
}

func TestWhatIsNotOfItsTypeStaysAsItIs(t *testing.T) {
	for meaning, values := range map[Meaning][]string{
		Decimal:  {`"not base64"`, `""`, `null`, `{"scale":2}`, `{"scale":"2","value":"AQ=="}`, `{"scale":1.5,"value":"AQ=="}`, `{"scale":99999,"value":"AQ=="}`},
		Date:     {`1.5`, `99999999999`, `true`},
		Point:    {`{"x":1}`, `{"x":"east","y":2}`},
		Geometry: {`{"srid":1}`, `{"wkb":"!"}`},
		JSON:     {`"{broken"`, `{"value":"AQ=="}`},
	} {
		for _, value := range values {
			if got := rendered(t, value, &Type{Meaning: meaning}, nil); got != value {
				t.Errorf("%s became %s", value, got)
			}
		}
	}
}

func TestAConnectSchemaBeatsAHintUnlessItIsPlain(t *testing.T) {
	schema, err := FromConnect([]byte(`{"type": "struct", "fields": [
		{"field": "price", "type": "bytes", "name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "2"}},
		{"field": "days", "type": "array", "items": {"type": "int32", "name": "io.debezium.time.Date"}},
		{"field": "born", "type": "int32"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	hint := &Type{Fields: map[string]*Type{"price": {Meaning: Decimal, Scale: 4}, "born": {Meaning: Date}}}
	got := rendered(t, `{"price":"MDk=","days":[0,1],"born":365,"other":7}`, schema, hint)
	if want := `{"price":123.45,"days":["1970-01-01","1970-01-02"],"born":"1971-01-01","other":7}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if _, err := FromConnect([]byte(`{"type": "object"}`)); err == nil {
		t.Error("a JSON Schema was taken for Connect's")
	}
}

// The cells are as PostgreSQL prints them.
func TestACellIsSpelledAsItsRecordIs(t *testing.T) {
	for _, c := range []struct {
		of         Meaning
		cell, want string
	}{
		{Money, `"-$1,234.50"`, `-1234.50`},
		{Money, `"1.234,50 €"`, `1234.50`},
		{Bits, `"1000000001"`, `513`},
		{Point, `"(1.5,-2)"`, `[1.5,-2]`},
		{Hstore, `"\"a\"=>\"1\", \"b\"=>NULL"`, `{"a":"1","b":null}`},
		{ZonedClock, `"12:00:00+02:00"`, `"10:00:00Z"`},
		{Timestamp, `"2024-01-01 09:00:00+09"`, `"2024-01-01T00:00:00Z"`},
	} {
		of := Type{Meaning: c.of}
		if got := string(of.Cell(nil, []byte(c.cell))); got != c.want {
			t.Errorf("%s became %s, want %s", c.cell, got, c.want)
		}
	}
}

func TestALaterSchemaRenamesFieldsAndAddsDefaults(t *testing.T) {
	for name, c := range map[string]struct {
		writer, reader map[string]*Type
		want           string
	}{
		"Avro, by alias": {
			map[string]*Type{"a": {}, "b": {}},
			map[string]*Type{"c": {Aliases: []string{"a"}}, "b": {}, "d": {Default: []byte(`"new"`)}},
			`{"c":1,"b":2,"d":"new"}`,
		},
		"Protobuf, by number": {
			map[string]*Type{"a": {Number: 1}, "b": {Number: 2}},
			map[string]*Type{"b": {Number: 1}, "a": {Number: 2}},
			`{"b":1,"a":2}`,
		},
	} {
		evolved := Evolve(&Type{Fields: c.writer}, &Type{Fields: c.reader})
		if got := rendered(t, `{"a":1,"b":2}`, evolved, nil); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestParseTakesTheContractsNames(t *testing.T) {
	if got, err := Parse("decimal(10, 2)"); err != nil || got.Meaning != Decimal || got.Scale != 2 {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, name := range []string{"decimal", "decimal(10)", "timestamp", ""} {
		if _, err := Parse(name); err == nil {
			t.Errorf("%q was taken", name)
		}
	}
}
