//go:build !synctests

package sim

const hasSynctestsTag = false
