package replay

// MarkHeader is on every record that topicguard writes. Its value says what wrote it.
const MarkHeader = "topicguard"

// Header returns the value of a record's last header of that name, or nil.
func (r *Record) Header(name string) []byte {
	for i := len(r.Headers) - 1; i >= 0; i-- {
		if r.Headers[i].Key == name {
			return r.Headers[i].Value
		}
	}
	return nil
}
