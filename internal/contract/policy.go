package contract

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
)

// A Policy is a rule of the company's own, for declared and undeclared topics alike.
type Policy struct {
	Name string
	Pos  Pos
	// Each of these lists of globs is nil, or must have one that matches.
	Topics, Owners, Profiles []string

	NamePattern                 *regexp.Regexp // matches the whole name, without the environment's prefix
	Required                    []string
	Partitions, Replicas, Racks Bounds
	Config                      map[string]Bounds
	Keys                        []string // of Config, sorted
	Declared, Waivable          bool

	node *Node
}

// Bounds are the values that a policy lets a count or a config key have, as Kafka takes them. What is empty does not bind.
type Bounds struct {
	Min, Max string
	In       []string
	Pos      Pos
}

// IsStated reports whether the policy has these bounds.
func (b Bounds) IsStated() bool { return b.Pos.Line > 0 }

// RequiredFields are those that a policy can require, besides config keys.
var RequiredFields = []string{"owner", "description", "profile", "partitions", "replicas", "state"}

var (
	policyShape = object("", fields{
		"match": object("The topics that it is for. All that is given must match. Unset: every topic.", fields{
			"topic":   globs("Globs for the topic's name."),
			"owner":   globs("Globs for its owner."),
			"profile": globs("Globs for a profile that it builds on."),
			"env":     globs("Globs for an environment that --env names."),
		}),
		"name":       readable("A regular expression that the whole name must match, without the environment's prefix.", wholeMatch),
		"required":   texts("What a declared topic must state: " + strings.Join(RequiredFields, ", ") + ", or a config key."),
		"partitions": boundsShape("The partition count.", number("", 1, math.MaxInt32)),
		"replicas":   boundsShape("The replica count.", number("", 1, math.MaxInt16)),
		"racks":      boundsShape("How many racks each partition's replicas are in.", number("", 1, math.MaxInt16)),
		"config":     named("Effective values by key. Unlimited is above any max.", boundsShape("", checked("", notEmpty, "string", "number", "boolean"))),
		"declared":   boolean("A live topic that matches must be in the contract."),
		"waivable":   boolean("With false, no waiver and no environment can weaken it. Default true."),
	})

	policyName = regexp.MustCompile(`^[a-z0-9][a-zA-Z0-9._-]{0,62}$`)
)

func globs(doc string) *shape {
	return &shape{doc: doc, item: checked("", notEmpty, "string", "number"), types: []string{"string"}, valid: notEmpty}
}

func boundsShape(doc string, value *shape) *shape {
	return object(doc, fields{"min": value, "max": value, "in": {doc: "The only values that it may have.", item: value}})
}

// addPolicies checks every policy, and keeps those that are for the chosen environments.
func (c *Contract) addPolicies(policies *Node) error {
	for _, name := range policies.names() {
		n := policies.Get(name)
		if !n.stated() {
			continue
		}
		p, err := buildPolicy(name, n)
		if err != nil {
			return err
		}
		if err := c.checkMatch(n.Get("match")); err != nil {
			return err
		}
		c.PolicyNames = append(c.PolicyNames, name)
		if anyMatch(n.Get("match", "env").strings(), c.Envs...) {
			c.Policies = append(c.Policies, p)
		}
	}
	return nil
}

var globChars = regexp.MustCompile(`^[a-zA-Z0-9._*?-]+$`)

// checkMatch refuses a slip that would turn a policy off. A file of policies may still serve a contract that lacks its profiles, or has no environments.
func (c *Contract) checkMatch(match *Node) error {
	for _, glob := range match.Get("topic").Items() {
		if !globChars.MatchString(glob.text) {
			return glob.pos.errorf("match: no topic can match %q; it is a glob, in which * is any run of characters", glob.text)
		}
	}
	for _, glob := range match.Get("env").Items() {
		if len(c.environments) > 0 && !anyMatch([]string{glob.text}, c.environments...) {
			return glob.pos.errorf("match: there is no environment %q%s", glob.text, phrase.Suggest(glob.text, c.environments))
		}
	}
	profiles := c.maker.profiles.names()
	for _, glob := range match.Get("profile").Items() {
		if near := phrase.NearMiss(glob.text, profiles); near != "" && !anyMatch([]string{glob.text}, profiles...) {
			return glob.pos.errorf("match: there is no profile %q; did you mean %q?", glob.text, near)
		}
	}
	return nil
}

// anyMatch is true where there are no globs.
func anyMatch(globs []string, names ...string) bool {
	return globs == nil || slices.ContainsFunc(names, func(name string) bool { return name != "" && anyOrNone(globs, name, Match) })
}

func isWaivable(policy *Node) bool { return statedOr(policy.Get("waivable"), strconv.ParseBool, true) }

func buildPolicy(name string, n *Node) (p *Policy, err error) {
	match := n.Get("match")
	p = &Policy{
		Name: name, Pos: n.pos, Topics: match.Get("topic").strings(), Owners: match.Get("owner").strings(), Profiles: match.Get("profile").strings(),
		NamePattern: stated(n.Get("name"), wholeMatch).Value, Required: n.Get("required").strings(), Config: map[string]Bounds{},
		Declared: stated(n.Get("declared"), strconv.ParseBool).Value, Waivable: isWaivable(n), node: n,
	}
	if !policyName.MatchString(name) {
		return nil, n.pos.errorf("a policy's name is a part of its rule's id: start it in lower case, and use only letters, digits, '.', '_' and '-'")
	}
	for _, field := range n.Get("required").Items() {
		if !slices.Contains(RequiredFields, field.text) && !strings.Contains(field.text, ".") && !topicconfig.IsKnown(field.text) {
			return nil, field.pos.errorf("required takes %s or a config key, not %q", strings.Join(RequiredFields, ", "), field.text)
		}
	}
	for i, bounds := range []*Bounds{&p.Partitions, &p.Replicas, &p.Racks} {
		field := []string{"partitions", "replicas", "racks"}[i]
		if *bounds, err = buildBounds(field, n.Get(field)); err != nil {
			return nil, err
		}
	}
	for _, key := range n.Get("config").names() {
		bounds := n.Get("config", key)
		if near := phrase.NearMiss(key, topicconfig.Keys()); near != "" && !topicconfig.IsKnown(key) {
			return nil, bounds.pos.errorf("%s is not a topic config of Apache Kafka; did you mean %q?", key, near)
		}
		if bounds.stated() {
			p.Keys = append(p.Keys, key)
			if p.Config[key], err = buildBounds(key, bounds); err != nil {
				return nil, err
			}
		}
	}
	bounded := p.Partitions.IsStated() || p.Replicas.IsStated() || p.Racks.IsStated() || len(p.Config) > 0
	if !bounded && p.NamePattern == nil && p.Required == nil && !p.Declared {
		return nil, n.pos.errorf("the policy %s asks for nothing", name)
	}
	return p, nil
}

func buildBounds(key string, n *Node) (b Bounds, err error) {
	if !n.stated() {
		return b, nil
	}
	read := func(v *Node, asNumber bool) string {
		if !v.stated() {
			return ""
		}
		value, invalid := topicconfig.Normalize(key, v.text)
		if _, isNumber := topicconfig.Amount(key, value); invalid != nil {
			err = v.pos.errorf("%s: %v", key, invalid)
		} else if asNumber && !isNumber {
			err = v.pos.errorf("%s: min and max are for numbers; list other values under in", key)
		}
		return value
	}
	b = Bounds{Min: read(n.Get("min"), true), Max: read(n.Get("max"), true), Pos: n.pos}
	for _, item := range n.Get("in").Items() {
		b.In = append(b.In, read(item, false))
	}
	switch {
	case err != nil:
	case b.Min+b.Max == "" && b.In == nil:
		err = n.pos.errorf("%s needs min, max or in", key)
	case b.Min != "" && b.Max != "" && topicconfig.Less(key, b.Max, b.Min):
		err = n.pos.errorf("%s: min is above max, so no topic could meet it", key)
	}
	return b, err
}

// Covers reports whether a policy is for a topic. An undeclared topic has only a name.
func (c *Contract) Covers(p *Policy, t *Topic) bool {
	matches := func(glob string) bool {
		// As in a family, only an underscore asks for the brokers' and the tools' own topics.
		return c.MatchTopic(glob, t.Name) && (t.Pos.Line > 0 || !strings.HasPrefix(t.Name, "_") || strings.HasPrefix(glob, "_"))
	}
	byName := slices.ContainsFunc(p.Topics, matches) || p.Topics == nil && matches("*")
	return byName && anyMatch(p.Owners, t.Owner) && anyMatch(p.Profiles, t.Profiles...)
}

// States reports whether a topic has one of RequiredFields, or a config key.
func (t *Topic) States(field string) bool {
	switch field {
	case "owner":
		return strings.TrimSpace(t.Owner) != ""
	case "description":
		return strings.TrimSpace(t.Description) != ""
	case "profile":
		return len(t.Profiles) > 0
	case "partitions":
		return t.Partitions.IsStated()
	case "replicas":
		return t.Replicas.IsStated()
	case "state":
		return t.State != nil
	}
	_, set := t.Config[field]
	return set
}

// checkFixed refuses an environment that has changed or removed a policy which is not waivable.
func checkFixed(before, after *Node, env string) error {
	for _, name := range before.Get("policies").names() {
		if p := before.Get("policies", name); !isWaivable(p) && after.Get("policies", name) != p {
			at := before.Get("environments", env, "policies").Pos()
			return at.errorf("%s changes the policy %s, which is not waivable at %s", env, name, p.Get("waivable").pos)
		}
	}
	return nil
}
