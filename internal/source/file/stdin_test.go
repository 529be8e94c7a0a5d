package file_test

import (
	"io"
	"strings"
	"testing"

	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/test/sourcetest"
)

func TestStandardInputConforms(t *testing.T) {
	var text strings.Builder
	sourcetest.Run(t, sourcetest.Fixture{
		Make: func(_ *testing.T, rows []sourcetest.Row) string {
			for _, row := range rows {
				text.Write(append(row.JSON(), '\n'))
			}
			return "-"
		},
		Config:   source.Config{Stdin: func() io.Reader { return strings.NewReader(text.String()) }},
		Contents: func(*testing.T) string { return text.String() },
	})
}
