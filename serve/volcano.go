package serve

import (
	"github.com/labstack/echo/v5"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/clusters"
	"github.com/berth/berth/serve/guard"
	"github.com/berth/berth/serve/volcano"
)

const volcanoName = "volcano"

// volcano answers Volcano's prioritize call. A large body is decoded as it arrives, and is never all in memory.
func (s *Server) volcano(e *echo.Context) error {
	if length := e.Request().ContentLength; length >= 0 && length <= guard.LargeBytes {
		return s.work(s.volcanoInMemory)(e)
	}
	return s.stream(s.volcanoStreamed)(e)
}

func (s *Server) volcanoInMemory(c *call) (any, error) {
	if err := c.claimToDecode(); err != nil {
		return volcano.Reply(s.bestForVolcano(c, nil, err)), nil
	}
	asked, err := volcano.Read(c.ctx, c.body.Bytes(), s.config.Converter, s.config.Limits)
	return volcano.Reply(s.bestForVolcano(c, asked, err)), nil
}

func (s *Server) volcanoStreamed(c *call) (any, error) {
	asked, err := volcano.ReadStream(c.ctx, streamed{c}, s.config.Converter, s.config.Limits)
	return volcano.Reply(s.bestForVolcano(c, asked, err)), nil
}

// bestForVolcano returns the best node, or "" to abstain. It takes the error of reading the call too, and never
// fails: an error would leave the pod pending, even if the extender is ignorable.
func (s *Server) bestForVolcano(c *call, asked *volcano.Call, err error) string {
	var state *cluster.State
	var task *cluster.Task
	if err == nil {
		state, task, err = asked.State()
	}
	if err != nil {
		s.metrics.Called(volcanoName, "bad_request")
		return ""
	}
	request := advisor.PlaceRequest{State: state, Tasks: []*cluster.Task{task}}
	result := s.advise(c, volcanoName, "", request, clusters.Ask{})
	if result == nil {
		return ""
	}
	return result.Placements[0].Host
}
