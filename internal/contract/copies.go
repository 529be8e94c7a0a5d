package contract

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
)

// A Copy is a store that is built from a state topic.
type Copy struct {
	Name string
	Pos  Pos
	Source
	// Fingerprint changes with what the contract says of the copy or of its topic's state.
	Fingerprint string
}

// AllCopies stands for every copy of a topic, so no copy can have it as its name.
const AllCopies = "all"

var copyName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,39}$`)

// CopyNameRule says which names IsCopyName takes.
const CopyNameRule = "a copy's name is up to 40 letters, digits, dots, dashes and underscores, and is not " + AllCopies

// IsCopyName reports whether a copy can have a name.
func IsCopyName(name string) bool { return copyName.MatchString(name) && name != AllCopies }

// Against returns the state with a copy in the place of its source.
func (s *State) Against(c Copy) *State {
	out := *s
	out.Pos, out.Source, out.Fingerprint = c.Pos, c.Source, c.Fingerprint
	// A copy may keep the whole key in one column, although the source has its parts.
	if len(c.Key) == 1 && !slices.Contains(s.Key.Template.Columns, c.Key[0].To) {
		out.Key.Template = Template{}
	}
	return &out
}

// LikeSource returns a copy that the contract lacks. It has the source's table and columns,
// and not its where or query, which could hide the keys that the copy should have deleted.
func (s *State) LikeSource(name string) Copy {
	c := Copy{Name: name, Pos: s.Pos, Source: s.Source, Fingerprint: s.Fingerprint}
	c.URL, c.Where, c.Query = "", "", ""
	return c
}

func (s *State) addCopies(state *Node, topicPrefix string) error {
	copies := state.Get("copies")
	if len(copies.names()) == 0 {
		return nil
	}
	// A drill of the topic reads no copy, so a new copy must not make that drill overdue.
	own := *state
	own.fields = maps.Clone(state.fields)
	own.fields["copies"] = nil
	s.Fingerprint = fingerprint(&own)
	for _, name := range copies.names() {
		n := copies.Get(name)
		if !n.stated() {
			continue // an environment has taken it out
		}
		if !IsCopyName(name) {
			return n.pos.errorf("copies: %s", CopyNameRule)
		}
		c := Copy{Name: name, Pos: n.pos, Source: buildSource(n, topicPrefix), Fingerprint: fingerprint(&own, n)}
		if c.Key == nil {
			c.Key = pairsOf(s.Key.Template.Columns)
		}
		if problem := s.Against(c).problem(); problem != "" {
			return n.pos.errorf("the copy %s, read as a source: %s", name, problem)
		}
		s.Copies = append(s.Copies, c)
	}
	return nil
}

func fingerprint(nodes ...*Node) string {
	sum := sha256.New()
	for _, n := range nodes {
		n.canonical(sum)
	}
	return hex.EncodeToString(sum.Sum(nil)[:8])
}

func pairsOf(columns []string) (pairs []Pair) {
	for _, column := range columns {
		pairs = append(pairs, Pair{column, column})
	}
	return pairs
}

// withKeys reads the pattern of a store's keys. Its columns are the key's, unless the source names those.
func (s Source) withKeys(n *Node) Source {
	s.Keys = stated(n, parseTemplate).Value
	if s.Key == nil {
		s.Key = pairsOf(s.Keys.Columns)
	}
	return s
}

// An OtherCluster is one that sources and copies can name, as in kafka://NAME/TOPIC.
type OtherCluster struct {
	Bootstrap string // with ${VAR} unexpanded
	Config    string // the path of its client settings, or ""
}

// Brokers returns Bootstrap with its variables filled in. An unset one is an error.
func (c OtherCluster) Brokers(getenv func(string) string) (brokers string, err error) {
	brokers = variable.ReplaceAllStringFunc(c.Bootstrap, func(ref string) string {
		value := getenv(ref[2 : len(ref)-1])
		if value == "" {
			err = fmt.Errorf("its bootstrap needs %s, which is not set", ref)
		}
		return value
	})
	return brokers, err
}

var clustersShape = named("Other clusters by name, for sources and copies.", object("", fields{
	"bootstrap": checked("Its brokers. ${VAR} is expanded.", notEmpty, "string"),
	"config":    checked("The file of its client settings, as for --command-config.", notEmpty, "string"),
}))

func buildClusters(n *Node) map[string]OtherCluster {
	clusters := map[string]OtherCluster{}
	for _, name := range n.names() {
		config := n.Get(name, "config")
		c := OtherCluster{Bootstrap: n.Get(name, "bootstrap").Text(), Config: config.Text()}
		if c.Config != "" && !filepath.IsAbs(c.Config) {
			c.Config = filepath.Join(filepath.Dir(config.pos.File), c.Config)
		}
		clusters[name] = c
	}
	return clusters
}
