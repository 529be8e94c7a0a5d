package contract

import (
	"strings"
	"unicode"
)

// A Naming is the style in which a record's fields spell the names of their columns. The empty one keeps each name.
type Naming string

// The namings.
const (
	CamelCase  Naming = "camelCase"
	PascalCase Naming = "PascalCase"
	SnakeCase  Naming = "snake_case"
	KebabCase  Naming = "kebab-case"
)

// Namings names them all.
var Namings = []string{string(CamelCase), string(PascalCase), string(SnakeCase), string(KebabCase)}

// Field returns the name of a column's field.
func (n Naming) Field(column string) string {
	words := wordsOf(column)
	switch {
	case n == "", words == nil:
		return column
	case n == SnakeCase:
		return strings.Join(words, "_")
	case n == KebabCase:
		return strings.Join(words, "-")
	}
	for i, word := range words {
		if i > 0 || n == PascalCase {
			letters := []rune(word)
			letters[0] = unicode.ToUpper(letters[0])
			words[i] = string(letters)
		}
	}
	return strings.Join(words, "")
}

// wordsOf splits a name of any style into words in lower case. A run of capitals is one word, as in HTTPStatus.
func wordsOf(name string) []string {
	var spaced []rune
	letters := []rune(name)
	for i, r := range letters {
		if r == '_' || r == '-' {
			r = ' '
		}
		beforeLower := i+1 < len(letters) && unicode.IsLower(letters[i+1])
		if i > 0 && unicode.IsUpper(r) && (beforeLower || !unicode.IsUpper(letters[i-1])) {
			spaced = append(spaced, ' ')
		}
		spaced = append(spaced, unicode.ToLower(r))
	}
	words := strings.Fields(string(spaced))
	if len(words) == 0 {
		return nil
	}
	return words
}
