package keytable

// A Filter is a Bloom filter: it may claim a key that was never added, and never denies one that was.
type Filter []uint64

// NewFilter sizes a filter for so many keys, within the budget of one spill file.
func NewFilter(keys int64, budget Budget) Filter {
	return make(Filter, min(keys/4, budget.Spill/8)+128)
}

// Four bits in one word cost a single cache miss.
func (f Filter) place(id ID) (*uint64, uint64) {
	return &f[id.Lo%uint64(len(f))], 1<<(id.Hi&63) | 1<<(id.Hi>>6&63) | 1<<(id.Hi>>12&63) | 1<<(id.Hi>>18&63)
}

// Add adds a key.
func (f Filter) Add(id ID) {
	word, bits := f.place(id)
	*word |= bits
}

// MayHave reports whether a key may have been added.
func (f Filter) MayHave(id ID) bool {
	word, bits := f.place(id)
	return *word&bits == bits
}
