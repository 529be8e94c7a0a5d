package file

const (
	MaxLine    = maxLine
	MaxColumns = maxColumns
)
