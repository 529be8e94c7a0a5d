// Package sim runs topicguard in generated worlds, and judges its verdicts by what plain clients see.
//
// Each world is kfake on a virtual network with a virtual clock. A seed fixes the world and its
// events, and not the order in which goroutines run. SIM_WORLDS sets the worlds of each scenario:
//
//	SIM_WORLDS=1000 go test ./test/sim -v | grep tally
//	go test -tags synctests ./test/sim -run 'Check/seed=17$'
package sim
