package contract

import (
	"path/filepath"
	"regexp"
)

// Sources returns every source, mapping and observed store of the contract. That of a family may have a {name}.
func (c *Contract) Sources() (sources []Source) {
	for _, t := range c.WithSamples().Topics {
		if t.State != nil {
			sources = append(sources, t.State.Source)
			for _, store := range t.State.Copies {
				sources = append(sources, store.Source)
			}
		}
		if t.State != nil && t.State.Probe != nil {
			sources = append(sources, t.State.Probe.Observe)
		}
	}
	for _, m := range c.Migrations {
		sources = append(sources, m.Mapping)
	}
	return sources
}

var urlField = regexp.MustCompile(`\burl["']?\s*:\s*(?:"([^"]*)"|'([^']*)'|((?:\$\{[^}]*\}|[^\s,}])+))`)

// MentionedSources returns what a file's text gives as a url, in any environment, also if the file does not parse.
func (f File) MentionedSources() (sources []Source) {
	for _, m := range urlField.FindAllStringSubmatch(string(asUTF8(f.Data)), -1) {
		sources = append(sources, Source{URL: m[1] + m[2] + m[3], Dir: filepath.Dir(f.Name)})
	}
	return sources
}
