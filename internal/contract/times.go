package contract

import (
	"fmt"
	"time"
)

var precisions = map[string]time.Duration{"seconds": time.Second, "millis": time.Millisecond, "micros": time.Microsecond}

// PrecisionName returns what a contract calls a unit.
func PrecisionName(unit time.Duration) string {
	for name, d := range precisions {
		if d == unit {
			return name
		}
	}
	return ""
}

// parseZone refuses Local, so that a drill gives the same verdict on every machine.
func parseZone(name string) (*time.Location, error) {
	if at, err := time.Parse("-07:00", name); err == nil {
		_, offset := at.Zone()
		return time.FixedZone(name, offset), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return nil, fmt.Errorf("%q is neither a zone such as Europe/Berlin nor an offset such as +08:00", name)
	}
	return zone, nil
}
