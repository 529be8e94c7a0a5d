package test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// keptMapping returns the file of the latest cutover.
func (w *world) keptMapping() string {
	files, err := filepath.Glob(w.path(".topicguard/m.*.mapping.jsonl"))
	w.must(err)
	return files[len(files)-1]
}

var _ = addAdvice(adviceTable{
	"migrate/gate no-kept-mapping": {Follow: func(w *world) {
		w.publishedPair()
		w.steps("cutover")
		w.mapping("a2,1", "b,2")
		kept := w.keptMapping()
		w.must(os.Rename(kept, w.path("elsewhere")))
		w.migrate("verify").exits(1).says("not-in-mapping").advises("warning migrate/gate", "no-kept-mapping", "Copy that file here")
		w.must(os.Rename(w.path("elsewhere"), kept))
		w.agrees("1=1", "2=1")
	}},
	"migrate/gate mapping-changed": {Follow: func(w *world) {
		w.publishedPair()
		w.steps("cutover")
		w.mapping("a,3", "b,2")
		w.migrate("publish --yes").writes(0, 0, 0).advises("warning migrate/gate", "mapping-changed", "remove those keys' lines from that file")
		text, err := os.ReadFile(w.keptMapping())
		w.must(err)
		w.must(os.WriteFile(w.keptMapping(), []byte(strings.Replace(string(text), `{"old":"a","new":"1"}`, "", 1)), 0o600))
		w.steps("cutover", "publish --yes")
		w.agrees("2=1", "3=1")
	}},
})

func TestUsersChangeAddressesBetweenCutoverAndRetire(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.migration("", "ann,1", "bob,2", "cy,3", "last,4")
		w.put("ann=1", "bob=2", "p1:cy=3")
		w.steps("publish --yes")
		w.put("last=4")
		w.steps("cutover")

		// Ann and the last to sign up move, a newcomer takes Ann's address, and Bob is deleted.
		w.mapping("ann2,1", "ann,9", "cy,3", "last2,4")
		w.putNew("9=9", "2=∅")
		w.steps("publish --yes", "cutover")
		w.migrate("verify").exits(0).causes("warning migrate/gate mapping-changed 0")
		w.steps("retire --yes")
		w.holds("@s")
		w.holds("@new", "1=1", "3=3", "4=4", "9=9")

		w.migrate("rollback --yes")
		w.holds("@s", "ann2=1", "ann=9", "cy=3", "last2=4")
	})
}

func TestAKeptMappingOpensOnlyIfWholeAndOfAKnownVersion(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.publishedPair()
	w.steps("cutover")
	w.mapping("z,26")
	sample, err := os.ReadFile("../internal/cli/testdata/v1/m.mapping.jsonl")
	w.must(err)
	keep := func(text string) { w.must(os.WriteFile(w.keptMapping(), []byte(text), 0o600)) }
	keep(string(sample))
	w.agrees("1=1", "2=1")
	keep(string(sample[:len(sample)-5]))
	w.migrate("verify").exits(2).says("is not a whole kept mapping")
	keep(strings.Replace(string(sample), ":1}", ":2}", 1))
	w.migrate("verify").exits(2).says("upgrade it")
}
