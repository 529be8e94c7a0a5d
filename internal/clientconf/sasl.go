package clientconf

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

func (s *settings) sasl() (sasl.Mechanism, error) {
	options, err := parseJAAS(s.get("sasl.jaas.config"))
	if err != nil {
		return nil, err
	}
	mechanism := strings.ToUpper(s.get("sasl.mechanism", "sasl.mechanisms"))
	if mechanism == "OAUTHBEARER" {
		return s.oauth(options)
	}
	auth := scram.Auth{User: cmp.Or(s.get("sasl.username"), options["username"]), Pass: cmp.Or(s.get("sasl.password"), options["password"]), IsToken: options["tokenauth"] == "true"}
	chosen := map[string]sasl.Mechanism{
		"PLAIN": plain.Auth{User: auth.User, Pass: auth.Pass}.AsMechanism(), "SCRAM-SHA-256": auth.AsSha256Mechanism(), "SCRAM-SHA-512": auth.AsSha512Mechanism(),
	}[mechanism]
	switch {
	case chosen == nil:
		return nil, fmt.Errorf("sasl.mechanism %.20s is not supported; PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 and OAUTHBEARER are", cmp.Or(mechanism, "GSSAPI, the default,"))
	case auth.User == "" || auth.Pass == "":
		return nil, fmt.Errorf("%s needs a user and a password: in sasl.jaas.config, or as sasl.username and sasl.password", mechanism)
	}
	return chosen, nil
}

const jaasOption = `\s+([\w.$-]+)\s*=\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s;"']+)`

var (
	jaasEntry   = regexp.MustCompile(`^[\w.$]+\s+(?i:required|requisite|sufficient|optional)((?:` + jaasOption + `)*)\s*;?$`)
	jaasOptions = regexp.MustCompile(jaasOption)
	escaped     = regexp.MustCompile(`\\(.)`)
)

// parseJAAS returns the options of a single login module.
func parseJAAS(text string) (map[string]string, error) {
	options := map[string]string{}
	if text == "" {
		return options, nil
	}
	entry := jaasEntry.FindStringSubmatch(text)
	if entry == nil {
		return nil, errors.New(`sasl.jaas.config is not of the form: LoginModule required name="value" ...;`)
	}
	for _, m := range jaasOptions.FindAllStringSubmatch(entry[1], -1) {
		if options[m[1]] = m[2]; m[2][0] == '"' || m[2][0] == '\'' {
			options[m[1]] = escaped.ReplaceAllString(m[2][1:len(m[2])-1], "$1")
		}
	}
	return options, nil
}
