package test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestNoOutputReplacesAnInput(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.contract(`topics: {"@s": {state: {source: {url: rows.csv}, probe: {key: k, ` + probeValues + `, observe: {url: 'sqlite:view.db', query: q}}}}, "@new": {state: {}}}
migrations: {m: {from: "@s", to: "@new", mapping: {url: map.csv, old: email, new: id}}}`)
	// Each line ends in the flag of an output. $ stands for the input.
	lines := map[string][]string{
		"rows.csv":         {"drill @s --export ", "drill @s --differences ", "drill @s --report json="},
		"map.csv":          {"migrate plan m --report json="},
		"m.migration.json": {"migrate plan m --report json="},
		"view.db":          {"probe @s --report json="},
		"saved.txt":        {"check --from $ --report json=", "plan --from $ --report json="},
		"out.jsonl":        {"drill @s --export $ --differences ", "drill @s --differences $ --report json="},
		"topics.json":      {"lint -f $ --report json=", "rehearse -f $ --report json="},
	}
	for _, command := range []string{"check", "plan", "apply", "deploy", "guard", "drill @s", "probe @s", "migrate plan m"} {
		lines["topics.json"] = append(lines["topics.json"], command+" -f $ --report json=")
		lines["client.properties"] = append(lines["client.properties"], command+" --command-config $ --report json=")
	}
	for file, commands := range lines {
		for _, line := range commands {
			path := w.write(file, "a=b")
			if line = strings.ReplaceAll(line+"$", "$", path); strings.HasPrefix(line, "deploy") || strings.HasPrefix(line, "guard") || strings.HasPrefix(line, "rehearse") {
				line += " -- true"
			}
			r := w.run(line)
			if kept, _ := os.ReadFile(path); string(kept) != "a=b" || r.exit != 2 || !strings.Contains(r.stderr, "would overwrite") {
				t.Errorf("%s leaves %q: %s", line, kept, r)
			}
		}
	}
}

func TestNoSpellingOfAnInputIsReplaced(t *testing.T) {
	w := fakeWorld(t)
	t.Chdir(w.dir)
	w.env["DB"] = "shop.db"
	for _, file := range []string{"shop.db", "shop.db-wal", "trust.pem", "run.sh", "s-1.drill.json"} {
		w.write(file, "a=b")
	}
	w.write("client.properties", "ssl.truststore.location=trust.pem")
	w.must(errors.Join(os.Link("shop.db", "hard"), os.Symlink("shop.db", "soft"), os.Symlink(".", "here"), os.Symlink("e.jsonl", "dangling")))
	refused := func(line, file string) {
		t.Helper()
		r := w.run(line)
		if kept, _ := os.ReadFile(file); string(kept) != "a=b" || r.exit != 2 || !strings.Contains(r.stderr, "would overwrite") {
			t.Errorf("%s leaves %q: %s", line, kept, r)
		}
	}
	for _, url := range []string{"sqlite://shop.db", "SQLite:./shop.db", "sqlite:${DB}", "sqlite://" + w.path("soft")} {
		w.state("source: {url: '" + url + "', table: t, key: k}")
		for _, output := range []string{"shop.db", "hard", "soft", "here/shop.db", "new/../shop.db", w.path("shop.db"), "shop.db-wal"} {
			for _, line := range []string{"drill --report json=", "drill --export ", "lint --report json="} {
				refused(line+output, filepath.Clean(output))
			}
		}
	}
	w.state("source: {url: 'sqlite://shop.db', tabel: t}") // it does not load
	refused("drill --report json=shop.db", "shop.db")
	w.state("")
	refused("drill --source sqlite://shop.db --report json=shop.db", "shop.db")
	refused("check --command-config client.properties --report json=trust.pem", "trust.pem")
	refused("check --history . --report json=s-1.drill.json", "s-1.drill.json")
	refused("guard --report json=run.sh -- sh run.sh", "run.sh")
	w.runArgs(t.Context(), nil, "guard", "--report", "json=run.sh", "--", "sh", "-c", "cd .; sh run.sh").exits(2).says("would overwrite")
	w.run("drill --history postgres://h/db").exits(2).says("not a URL")
	w.run("drill --export e.jsonl --differences dangling").exits(2).says("would overwrite")
	w.run("drill --export e.jsonl --report json=here/e.jsonl").exits(2).says("would overwrite")
}
