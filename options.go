package topicguard

import (
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/check/plan"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka"
)

// An Option tunes [Check] or [Ensure]. [Timeout] also tunes [NewWriter] and [Replay].
type Option func(*settings)

type settings struct {
	owners, only, skip, allow []string
	wait, timeout             time.Duration
	ownedOnly                 bool
}

// Owner narrows the contract to an owner's topics and groups, and the topics that those read.
// [Ensure] changes all of these, unless it also has [OwnedOnly].
func Owner(name string) Option { return func(s *settings) { s.owners = append(s.owners, name) } }

// OwnedOnly has [Ensure] change no topic but those of the [Owner]. Another owner's topic that its
// groups read must exist. If that topic differs from the contract, there is only a warning.
func OwnedOnly() Option { return func(s *settings) { s.ownedOnly = true } }

// Only judges no rules but these, given by id or area.
func Only(rules ...string) Option { return func(s *settings) { s.only = append(s.only, rules...) } }

// Skip leaves rules out, given by id or area.
func Skip(rules ...string) Option { return func(s *settings) { s.skip = append(s.skip, rules...) } }

// Wait has [Check] try until it passes, and [Ensure] wait for the broker to come up, for so long.
func Wait(d time.Duration) Option { return func(s *settings) { s.wait = d } }

// Timeout is how long to keep trying what does not answer. The default is 30 seconds.
func Timeout(d time.Duration) Option { return func(s *settings) { s.timeout = d } }

// Allow releases the steps that [Ensure] holds for the named risks: "data-loss", "key-remap", "streams-reset",
// "move-replicas" and "delete-topic". "RISK:GLOB" releases one on the topics that match.
func Allow(risks ...string) Option { return func(s *settings) { s.allow = append(s.allow, risks...) } }

func settle(options []Option) settings {
	s := settings{timeout: 30 * time.Second}
	for _, option := range options {
		option(&s)
	}
	return s
}

// timed reads the options of a call that takes only a timeout.
func timed(client *kgo.Client, options []Option) (*kafka.Client, error) {
	s := settle(options)
	if client == nil || s.timeout <= 0 {
		return nil, errors.New("topicguard: it needs a client, and a timeout that is above zero")
	}
	return &kafka.Client{Kgo: client, Timeout: s.timeout}, nil
}

// A request is the settings, checked.
type request struct {
	client   *kafka.Client
	contract *contract.Contract
	rules    rules.Selection
	allow    plan.Allowed
	wait     time.Duration

	owners    []string
	ownedOnly bool
}

func prepare(client *kgo.Client, c *Contract, options []Option) (r request, err error) {
	s := settle(options)
	if client == nil || c == nil || c.c == nil || s.timeout <= 0 || s.wait < 0 {
		return r, errors.New("topicguard: it needs a client, a contract from Load, and times that are above zero")
	}
	if s.ownedOnly && s.owners == nil {
		return r, errors.New("topicguard: OwnedOnly needs an Owner")
	}
	r = request{client: &kafka.Client{Kgo: client, Timeout: s.timeout}, wait: s.wait, owners: s.owners, ownedOnly: s.ownedOnly}
	var errs [3]error
	r.contract, errs[0] = c.c.Narrow(contract.Filter{Owners: s.owners})
	r.rules, errs[1] = rules.Select(s.only, s.skip)
	if errs[1] == nil {
		errs[1] = r.rules.CheckPolicies(c.c)
	}
	r.allow, errs[2] = plan.ParseAllowed("Allow", s.allow)
	return r, errors.Join(errs[:]...)
}
