package postgres

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/topicguard/topicguard/internal/source/tabular"
)

// printedElement follows PostgreSQL's rules for when an element is quoted.
func printedElement(text string) string {
	if text != "" && !strings.EqualFold(text, "null") && !strings.ContainsAny(text, "{},\"\\ \t\n\r\v\f") {
		return text
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}

func FuzzPostgresArray(f *testing.F) {
	for _, seed := range [][2]string{{"a", "NULL"}, {"", `"`}, {`\`, "{a,b}"}, {"[1:2]=", "é b"}, {`{"a\`, `{"`}} {
		f.Add(seed[0], seed[1])
	}
	encode := arrayEncoder(tabular.AppendString[[]byte], ',')
	f.Fuzz(func(t *testing.T, a, b string) {
		encode(nil, []byte(a)) // it must end, whatever it is given
		if !utf8.ValidString(a) || !utf8.ValidString(b) {
			return
		}
		for _, bounds := range []string{"", "[0:1][-1:0]="} {
			printed := fmt.Sprintf("%s{{%s,NULL},{%s,%[2]s}}", bounds, printedElement(a), printedElement(b))
			var got [][]*string
			if err := json.Unmarshal(encode(nil, []byte(printed)), &got); err != nil || !reflect.DeepEqual(got, [][]*string{{&a, nil}, {&b, &a}}) {
				t.Errorf("%s gives %s", printed, encode(nil, []byte(printed)))
			}
		}
	})
}
