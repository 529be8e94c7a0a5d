package fold

import "fmt"

// Share is one key's part in a checksum. Parts are added: XOR would cancel duplicates.
func Share(id ID, digest uint64) uint64 {
	x := (id.Lo ^ digest) * 0x9e3779b97f4a7c15
	return (x^x>>31)*(id.Hi|1) + id.Lo
}

// Checksum writes a sum of shares.
func Checksum(sum uint64) string { return fmt.Sprintf("%016x", sum) }
