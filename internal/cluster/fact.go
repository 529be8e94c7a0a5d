package cluster

// A Fact is one observation, or the reason that there is none. The zero Fact
// is unknown, so a reader that forgets a field cannot cause a pass.
type Fact[T any] struct {
	Known bool   `json:"known,omitempty"`
	Value T      `json:"value,omitzero"`
	Why   string `json:"why,omitempty"`
}

// Known returns an observed value.
func Known[T any](value T) Fact[T] { return Fact[T]{Known: true, Value: value} }

// Unknown returns a gap with its reason.
func Unknown[T any](why string) Fact[T] { return Fact[T]{Why: why} }

// An Extent says whether a list was seen to its end. Only then does an item's
// absence from the list mean anything.
type Extent struct {
	Whole bool   `json:"whole,omitempty"`
	Why   string `json:"why,omitempty"`
}

// Whole is the extent of a list seen to its end.
func Whole() Extent { return Extent{Whole: true} }

// Partial is the extent of a list that may go on, with the reason.
func Partial(why string) Extent { return Extent{Why: why} }
