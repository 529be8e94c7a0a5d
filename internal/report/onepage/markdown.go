package onepage

import (
	"regexp"
	"strings"

	"github.com/topicguard/topicguard/internal/base/phrase"
)

// markdown is a document's blocks. Whatever a user wrote comes in through text or code.
type markdown struct{ blocks []string }

func (m *markdown) String() string { return strings.Join(m.blocks, "\n\n") + "\n" }

func (m *markdown) paragraph(line string) { m.blocks = append(m.blocks, line) }

func (m *markdown) heading(level int, title string) {
	m.paragraph(strings.Repeat("#", level) + " " + text(title))
}

// table leaves out the rows that have nothing in their last cell.
func (m *markdown) table(head []string, rows [][]string) {
	lines := []string{"| " + strings.Join(head, " | ") + " |", strings.Repeat("|---", len(head)) + "|"}
	for _, row := range rows {
		if row[len(row)-1] != "" {
			lines = append(lines, "| "+strings.Join(row, " | ")+" |")
		}
	}
	m.paragraph(strings.Join(lines, "\n"))
}

var (
	markup     = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&#$@]|^[-+=]")
	listNumber = regexp.MustCompile(`^(\d+)([.)]( |$))`)
	// GitHub makes links of bare addresses.
	bareLink = strings.NewReplacer("://", `\://`, "www.", `www\.`)
)

// text writes a user's words on one line, with nothing left in them that Markdown or HTML would act on.
func text(s string) string {
	s = phrase.Printable(strings.Join(strings.Fields(s), " "))
	return bareLink.Replace(listNumber.ReplaceAllString(markup.ReplaceAllString(s, `\$0`), `$1\$2`))
}

// code writes a span for a table's cell. What could end the span or the cell is written as text instead.
func code(s string) string {
	if s == "" || strings.ContainsAny(s, "`|") {
		return text(s)
	}
	return "`" + phrase.Printable(s) + "`"
}
