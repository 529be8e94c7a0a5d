package decode

import (
	"slices"
	"strings"
)

// The usual names of a field that marks a row as deleted, in lower case and without separators.
var (
	deleteFlags  = []string{"deleted", "isdeleted", "softdeleted", "removed", "isremoved"}
	deleteTimes  = []string{"deletedat", "deletedon", "deletedtime", "deletetime", "deleteddate", "removedat", "discardedat"}
	statusFields = []string{"status", "state"}
)

// RecordMarkedDeleted returns a clue if a live record looks like a soft delete, and the contract declares none.
func (v *Values) RecordMarkedDeleted(raw []byte) []Clue {
	if v.opaque || v.deleted != nil {
		return nil
	}
	p, _ := v.open(raw) // what does not decode has no fields
	return v.markedDeleted(fieldsIn(p.json))
}

// RowMarkedDeleted does the same for the compared cells of a row.
func (v *Values) RowMarkedDeleted(cells [][]byte) []Clue {
	if v.opaque || v.deleted != nil {
		return nil
	}
	var fields []namedValue
	for _, f := range v.fields {
		fields = append(fields, namedValue{f.Name, cells[f.Column]})
	}
	return v.markedDeleted(fields)
}

func (v *Values) markedDeleted(fields []namedValue) []Clue {
	for _, f := range fields {
		if condition := v.deleteCondition(f); condition != "" {
			return []Clue{{Field: f.name, Reason: MarkedDeleted, Sure: true, Setting: DeletedWhen, Value: condition}}
		}
	}
	return nil
}

// deleteCondition returns what deleted_when would say of a field that marks a delete, and else "".
func (v *Values) deleteCondition(f namedValue) string {
	name := strings.ToLower(separators.Replace(f.name))
	isFlag, isTime, isStatus := slices.Contains(deleteFlags, name), slices.Contains(deleteTimes, name), slices.Contains(statusFields, name)
	if !isFlag && !isTime && !isStatus {
		return ""
	}
	text := v.textOf(f.json)
	_, isNumber := appendNumber(nil, text)
	at, isInstant := clock{}.read(text)
	switch {
	case isStatus && strings.EqualFold(string(text), "deleted"):
		return string(text)
	case isFlag && (condition{want: "true"}).isMetBy(text):
		return "true"
	case isTime && isNumber && text[0] > '0':
		return "{not: 0}"
	case !isStatus && isInstant && at.Year() > 1970 && at.Year() < 9999: // the others stand for never
		return "{not: null}"
	}
	return ""
}
