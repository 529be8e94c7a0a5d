package file_test

import (
	"encoding/csv"
	"fmt"
	"strings"
	"testing"

	"github.com/topicguard/topicguard/test/sourcetest"
)

func TestConformanceOfCSVAndTSV(t *testing.T) {
	for name, separator := range map[string]rune{"a.csv": ',', "a.tsv": '\t'} {
		write := func(t *testing.T, rows []sourcetest.Row) string {
			lines := [][]string{{"name", "id", "note"}}
			for _, row := range rows {
				lines = append(lines, []string{row.Name, row.ID, row.Note})
			}
			var text strings.Builder
			w := csv.NewWriter(&text)
			w.Comma = separator
			sourcetest.Must(t, w.WriteAll(lines))
			return sourcetest.Write(t, name, text.String())
		}
		t.Run(name, func(t *testing.T) { sourcetest.Run(t, sourcetest.Fixture{Make: write}) })
	}
}

func TestConformanceOfJSONLines(t *testing.T) {
	sourcetest.Run(t, sourcetest.Fixture{Make: func(t *testing.T, rows []sourcetest.Row) string {
		var text strings.Builder
		for _, row := range rows {
			fmt.Fprintf(&text, "%s\n", row.JSON())
		}
		return sourcetest.Write(t, "a.jsonl", text.String())
	}})
}
