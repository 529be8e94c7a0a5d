package foreign

import (
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"

	"github.com/topicguard/topicguard/internal/contract"
)

func TestJSONAsToolsPrintIt(t *testing.T) {
	const (
		j    = `{"apiVersion": "kafka.strimzi.io/v1", "kind": "KafkaTopic", "metadata": {"name": "j"}, "spec": {"partitions": 4}}`
		both = "j 4x0\nk 4x0"
	)
	k := swap(j, `"j"`, `"k"`)
	utf16 := func(mark unicode.BOMPolicy, text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, mark).NewEncoder().String(text)
		return encoded
	}
	for name, test := range map[string][2]string{
		"array":          {"[" + j + ",\n" + k + "]", both},
		"stream":         {j + "\n" + k + "\n", both},
		"arrays":         {"[" + j + "][" + k + "]", both},
		"YAML documents": {j + "\n---\n" + k, both},
		"UTF-8 mark":     {"\ufeff[" + j + "," + k + "]", both},
		"UTF-16":         {utf16(unicode.UseBOM, j+"\r\n"+k), both},
		"escapes":        {swap(j, "io/v1", `io\/v1`, `"name"`, `"annotations": {"a": "\ud83d\ude00"}, "name"`), "j 4x0"},
		"cut short":      {j + "\n" + k[:90], "error: k/t.json: the JSON does not end; the file may have been cut short"},
		"lines":          {j + "\n\n" + swap(k, `"partitions": 4`, "\n\"partitions\": 4,\n\"partitions\": 5"), "error: k/t.json:5: partitions is stated twice, here and at k/t.json:4"},
		"unmarked":       {utf16(unicode.IgnoreBOM, j), "error: k/t.json: control characters are not allowed"},
	} {
		fsys := fstest.MapFS{"k/t.json": {Data: []byte(test[0])}, "k/empty.yaml": {}}
		for _, path := range []string{"k", "k/t.json"} {
			found, err := contract.ReadFS(fsys, path)
			if err != nil {
				t.Fatal(err)
			}
			if got := outline(Load(found, Options{})); !strings.HasPrefix(got, test[1]) {
				t.Errorf("%s, given as %s: %s", name, path, got)
			}
		}
	}
}
