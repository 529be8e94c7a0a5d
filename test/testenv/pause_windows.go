package testenv

import "errors"

// Pause needs signals that Windows lacks.
func (k *Kafka) Pause(bool) error { return errors.ErrUnsupported }
