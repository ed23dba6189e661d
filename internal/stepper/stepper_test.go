package stepper

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/internal/scenarios"
)

// FuzzRequests has a learner say anything. Each line gets one line of JSON in reply.
func FuzzRequests(f *testing.F) {
	f.Add("{\"reset\":1}\n{\"action\":0}\n{\"scores\":[1,2]}\n{\"action\":-1}\n{\"reset\":2}\n{}")
	queue, err := scenarios.New().Find("queue")
	if err != nil {
		f.Fatal(err)
	}
	episode, err := queue.Training()(1)
	source := func(uint64) (scenario.Episode, error) { return episode, err }
	env := Environment{Scenario: "queue", Schema: queue.Rules().Schema(), Source: source}
	f.Fuzz(func(t *testing.T, requests string) {
		var replies bytes.Buffer
		if err := env.Serve(t.Context(), strings.NewReader(requests), &replies); err != nil {
			t.Fatal(err)
		}
		unanswered := 1 // the greeting
		for range strings.Lines(requests) {
			unanswered++
		}
		for reply := range bytes.Lines(replies.Bytes()) {
			unanswered--
			if !json.Valid(reply) {
				t.Fatalf("%q is not JSON", reply)
			}
		}
		if unanswered != 0 {
			t.Fatalf("the replies are %s", &replies)
		}
	})
}
