package dump

import (
	"iter"
	"regexp"
	"strings"
)

// MaxLine is the length in bytes of the longest line of text that Read takes.
const MaxLine = 1 << 20

type line struct {
	number int
	text   string // trimmed, with plain spaces only
	ended  bool   // by a newline; otherwise its last word may be cut short
	next   string // the following line, as it came
}

func lines(text string) iter.Seq[line] {
	return func(yield func(line) bool) {
		for number := 1; text != ""; number++ {
			l := line{number: number}
			l.text, text, l.ended = strings.Cut(text, "\n")
			l.next, _, _ = strings.Cut(text, "\n")
			if !yield(l) {
				return
			}
		}
	}
}

var terminalEscape = regexp.MustCompile(`\x1b(\[[0-9;?]*[A-Za-z]|\][^\a]*\a)`)

// tidy undoes what terminals, browsers and joined files add to a line.
func tidy(text string) string {
	if strings.Contains(text, "\x1b") {
		text = terminalEscape.ReplaceAllString(text, "")
	}
	text = strings.ReplaceAll(text, "\t", " ")
	text = strings.ReplaceAll(text, "\u00a0", " ")
	return strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
}

func elided(text string) bool { return strings.Contains(text, "...") || strings.Contains(text, "…") }

// Lines that are not a tool's answer.
var (
	promptLine = regexp.MustCompile(`^(\(\S+\) )?([$%❯➜]|\[[^\]]+@[^\]]+\] ?[$#]|(I have no name!|[\w.-]+)@[\w.-]+[^$#%]*[$#%]` +
		`|[a-zA-Z/~][\w.:/~-]* ?[$#]|PS [^>]*>|[A-Z]:\\[^>]*>)( |$)`)
	failureLine = regexp.MustCompile(`^([Ee]rror\b|Exception in thread|Caused by: |([a-z]\w*\.)+\w*(Exception|Error)\b|\^C|Killed|Terminated` +
		`|command terminated with|(\[[^\]]*\] |[\d:.,TZ -]+ (\S+ )?)?(ERROR|FATAL)\b)|: (command )?not found$|: No such file or directory$`)
	logLine = regexp.MustCompile(`^((\[[^\]]*\] |[\d:.,TZ -]+ (\S+ )?)(WARN|INFO|DEBUG|TRACE)\b|SLF4J|log4j:|WARNING: |Note: This will ` +
		`|Warning: --zookeeper|Use --bootstrap-server|Picked up \w+:|OpenJDK |Defaulted container |If you don't see a command prompt|pod ".*" deleted)`)
	headingLine = regexp.MustCompile("^(```|~~~|#|--+( |$)|==+)")
	omission    = regexp.MustCompile(`(?i)\b(snip|snipped|truncated|omitted|skipped|trimmed|cut|more|etc)\b`)
)
