package cli

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/base/units"
)

// meter draws a progress bar on a terminal until stop is called, which wipes it.
func (sys System) meter(label string, read func() (done, total int64)) (stop func()) {
	if !isTerminal(sys.Stderr) || sys.Getenv("TERM") == "dumb" {
		return func() {}
	}
	const wipe = "\r\x1b[K"
	began, stopped := time.Now(), make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for tick := time.Tick(200 * time.Millisecond); ; {
			select {
			case <-tick:
				done, total := read()
				fmt.Fprintf(sys.Stderr, "%s%.26s %s", wipe, phrase.Printable(label), bar(done, total, time.Since(began)))
			case <-stopped:
				fmt.Fprint(sys.Stderr, wipe)
				return
			}
		}
	})
	return func() { close(stopped); drawing.Wait() }
}

func bar(done, total int64, elapsed time.Duration) string {
	const cells = 16
	perSecond := float64(done) / elapsed.Seconds()
	rate := phrase.Number(int64(perSecond)) + "/s"
	if total == 0 || done == 0 {
		return phrase.Number(done) + "  " + rate
	}
	done = min(done, total)
	left := time.Duration(float64(total-done) / perSecond * float64(time.Second))
	return fmt.Sprintf("[%-*s] %2d%%  %s  %s left", cells, strings.Repeat("=", int(cells*done/total)), 100*done/total, rate, units.RoughDuration(max(left, time.Second).Milliseconds()))
}
