package cli

import (
	"bytes"
	"io"
)

// A piped is standard input for those who read a contract from it. Each reader starts at its beginning.
type piped struct {
	from io.Reader
	read bytes.Buffer
}

func (p *piped) reader() io.Reader {
	return io.MultiReader(bytes.NewReader(p.read.Bytes()), io.TeeReader(p.from, &p.read))
}
