package serde

import (
	"encoding/base64"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"time"

	"github.com/go-faster/jx"

	"github.com/topicguard/topicguard/internal/model/logical"
)

func writeAvro(e *jx.Encoder, value any) {
	switch v := value.(type) {
	case nil:
		e.Null()
	case bool:
		e.Bool(v)
	case int32:
		e.Int32(v)
	case int64:
		e.Int64(v)
	case float32:
		writeFloat(e, float64(v), 32)
	case float64:
		writeFloat(e, v, 64)
	case []byte:
		e.Str(base64.StdEncoding.EncodeToString(v))
	case [16]byte:
		e.Str(logical.UUIDText(v))
	case time.Time:
		e.Str(v.Format(time.RFC3339Nano))
	case time.Duration:
		e.Str(logical.ClockText(v))
	case *big.Rat:
		digits, _ := v.FloatPrec()
		e.RawStr(v.FloatString(digits))
	case []any:
		e.ArrStart()
		for _, item := range v {
			writeAvro(e, item)
		}
		e.ArrEnd()
	case map[string]any:
		e.ObjStart()
		for _, name := range slices.Sorted(maps.Keys(v)) {
			e.FieldStart(name)
			writeAvro(e, v[name])
		}
		e.ObjEnd()
	default:
		e.Str(fmt.Sprint(v))
	}
}
