package contract

// A Probe is the key that is reserved for testing the delete path, and what to write under it.
type Probe struct {
	Pos    Pos
	Key    string
	Values []string
	Empty  Stated[string]
	// Observe is where the user's own consumer shows what it holds. Its URL is empty if there is none.
	Observe Source
}

var probeShape = object("What `probe` writes to test the delete path.", fields{
	"key":    checked("A key that no real thing has.", notEmpty, "string", "number"),
	"values": texts("The value to create the key with, and the one to update it to."),
	"empty":  text("The value of a state that is empty and not deleted. Default {} for json, 0 for integers, and else no bytes."),
	"observe": object("Where your own consumer shows whether it holds the key.", fields{
		"url":   checked("postgres://, mysql://, sqlite:PATH, or an http url with {key}. ${VAR} is expanded.", notEmpty, "string"),
		"query": text("For a database: a select that gives a row only while the key, $1, is held."),
	}),
})

// buildProbe leaves it to the command to ask for what is missing, since files and environments may each state a part.
func buildProbe(n *Node) *Probe {
	if !n.stated() {
		return nil
	}
	return &Probe{
		Pos: n.pos, Key: n.Get("key").Text(), Values: n.Get("values").strings(),
		Empty: stated(n.Get("empty"), asText), Observe: buildSource(n.Get("observe"), ""),
	}
}
