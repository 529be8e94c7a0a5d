package postgres

import (
	"bytes"

	"github.com/topicguard/topicguard/internal/source/tabular"
)

// arrayEncoder turns an array as PostgreSQL prints it, such as {{1,NULL},{"a b",c}}, into JSON.
func arrayEncoder(element tabular.Encoder, delimiter byte) tabular.Encoder {
	return func(dst, raw []byte) []byte {
		if bytes.HasPrefix(raw, []byte("[")) { // bounds that do not start at 1
			_, raw, _ = bytes.Cut(raw, []byte("="))
		}
		for len(raw) > 0 {
			n := 1
			switch raw[0] {
			case '{':
				dst = append(dst, '[')
			case '}':
				dst = append(dst, ']')
			case delimiter:
				dst = append(dst, ',')
			case '"':
				var text []byte
				text, n = unquoteElement(raw)
				dst = element(dst, text)
			default:
				for n < len(raw) && raw[n] != delimiter && raw[n] != '}' {
					n++
				}
				if string(raw[:n]) == "NULL" {
					dst = append(dst, "null"...)
				} else {
					dst = element(dst, raw[:n])
				}
			}
			raw = raw[n:]
		}
		return dst
	}
}

// unquoteElement returns the quoted text that raw starts with, and how much of raw it took.
func unquoteElement(raw []byte) (text []byte, n int) {
	if end := 1 + bytes.IndexAny(raw[1:], `"\`); end > 0 && raw[end] == '"' {
		return raw[1:end], end + 1
	}
	for n = 1; n < len(raw)-1 && raw[n] != '"'; n++ {
		if raw[n] == '\\' {
			n++
		}
		text = append(text, raw[n])
	}
	return text, min(n+1, len(raw))
}
