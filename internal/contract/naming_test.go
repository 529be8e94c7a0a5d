package contract

import "testing"

func TestANamingSpellsAColumnOfAnyStyle(t *testing.T) {
	for _, c := range []struct {
		naming       Naming
		column, want string
	}{
		{"", "First_Name", "First_Name"},
		{CamelCase, "FIRST_NAME", "firstName"},
		{CamelCase, "address_line_1", "addressLine1"},
		{CamelCase, "Été passé", "étéPassé"},
		{CamelCase, "_", "_"},
		{PascalCase, "user_id", "UserId"},
		{SnakeCase, "lastHTTPStatus", "last_http_status"},
		{KebabCase, "userID", "user-id"},
	} {
		if got := c.naming.Field(c.column); got != c.want {
			t.Errorf("%s of %s is %s, want %s", c.naming, c.column, got, c.want)
		}
	}
}
