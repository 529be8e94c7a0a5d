package phrase

import "testing"

func TestPhrases(t *testing.T) {
	for _, c := range [][2]string{
		{Count(1, "topic"), "1 topic"},
		{Count(1234567, "key"), "1,234,567 keys"},
		{Number(-123), "-123"},
		{List([]string{"a", "b", "c"}, 3), "a, b and c"},
		{List([]string{"a", "b", "c"}, 2), "a, b and 1 more"},
		{Partitions([]int32{0}), "partition 0"},
		{Partitions([]int32{1, 2}), "partitions 1 and 2"},
		{Partitions([]int32{1, 3, 4, 5, 6, 9}), "partitions 1, 3-6 and 9"},
		{NearMiss("order.craeted", []string{"order.created", "order.cancelled"}), "order.created"},
		{NearMiss("payments", []string{"order.created"}), ""},
		{NearMiss("a", []string{"b"}), ""},
		{Printable("g\x1b[2J\n주문\u202e"), `g\x1b[2J\n주문\u202e`},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
