package schemes

import (
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/source"
)

var serverURL = regexp.MustCompile(`(?s)^([A-Za-z][A-Za-z0-9+.:-]{0,30})://(.*)`)

// Parse finds the kind of a URL. A relative path starts at dir. It is for Open to refuse a URL that is unknown or bad.
func Parse(url, dir string) source.Location {
	for _, k := range kinds {
		if l, ok := k.parse(url, dir); ok {
			return l
		}
	}
	if serverURL.MatchString(url) {
		return source.Location{URL: url}
	}
	return ByExtension(source.Location{URL: url, Path: resolve(url, dir)})
}

// ByExtension takes a file for what its name says, whatever it holds.
func ByExtension(l source.Location) source.Location {
	l.Kind = ""
	for _, k := range kinds {
		if slices.Contains(k.allForms(), strings.ToLower(filepath.Ext(l.URL))) {
			l.Kind = k.name
		}
	}
	return l
}

func (k kind) allForms() []string { return strings.Fields(k.forms + " " + k.aliases) }

// parse does not look at the extension, which counts only if no kind knows the URL in another way.
func (k kind) parse(url, dir string) (source.Location, bool) {
	if k.locate != nil {
		path, ok := k.locate(url, resolve(url, dir))
		return source.Location{Kind: k.name, URL: url, Path: path}, ok
	}
	scheme, rest, found := strings.Cut(url, ":")
	scheme = strings.ToLower(scheme)
	rest, slashes := strings.CutPrefix(rest, "//")
	switch {
	case slashes && slices.Contains(k.allForms(), scheme+"://"):
		return source.Location{Kind: k.name, URL: scheme + "://" + rest}, true
	case found && slices.Contains(k.allForms(), scheme+":PATH"):
		return source.Location{Kind: k.name, URL: url, Path: resolve(rest, dir)}, true
	}
	return source.Location{}, false
}

func resolve(path, dir string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// checkServer refuses a server's URL that cannot be read or has an unknown scheme.
func checkServer(l source.Location) error {
	parts := serverURL.FindStringSubmatch(l.URL)
	if parts == nil || l.Path != "" {
		return nil
	}
	scheme, rest := strings.ToLower(parts[1]), parts[2]
	// An unescaped password would be taken for a host, which errors name.
	end := strings.IndexAny(rest, "/?#")
	if end >= 0 && strings.Contains(rest[end:], "@") || strings.Count(rest, "@") > 1 {
		return source.ErrBadURL
	}
	if l.Kind == "" {
		return mistake.Errorf("the source's url has the unknown scheme %q; %s", scheme, hint())
	}
	return nil
}

// hint lists the forms that a URL can take.
func hint() string {
	var prefixes, extensions []string
	for _, k := range kinds {
		for form := range strings.FieldsSeq(k.forms) {
			if strings.HasPrefix(form, ".") {
				extensions = append(extensions, form)
			} else {
				prefixes = append(prefixes, form)
			}
		}
	}
	last := len(extensions) - 1
	return fmt.Sprintf("use %s, or the path of a %s or %s file",
		strings.Join(prefixes, ", "), strings.Join(extensions[:last], ", "), extensions[last])
}

// certificates returns the files that the options of a server's URL name.
func certificates(server string) (paths []string) {
	_, options, _ := strings.Cut(server, "?")
	query, _ := url.ParseQuery(options) // it keeps the options that can be read
	for name, values := range query {
		if slices.Contains([]string{"ca", "tlscafile", "tlscertificatekeyfile", "sslrootcert", "sslcert", "sslkey"}, strings.ToLower(name)) {
			paths = append(paths, values...)
		}
	}
	return paths
}
