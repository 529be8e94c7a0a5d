//go:build race

package testenv

// RaceDetector says whether the tests were built with -race.
const RaceDetector = true
