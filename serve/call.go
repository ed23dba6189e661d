package serve

import (
	"bytes"
	"context"
	"sync"

	"github.com/labstack/echo/v5"

	"github.com/berth/berth/api"
	"github.com/berth/berth/serve/guard"
	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/kube/objects"
	"github.com/berth/berth/serve/memory"
	"github.com/berth/berth/serve/wire"
)

// call is a request that is being answered. Its memory is used again, so neither a handler nor its reply may keep any
// of it past the response.
type call struct {
	*echo.Context
	// ctx has the time for the work, and the claim.
	ctx         context.Context
	claim       memory.Claim
	body, reply memory.Buffer
	meter       guard.Body
	decoder     wire.Decoder
	// decoderBytes is the most memory that the decoder has needed.
	decoderBytes int
	extenderArgs kube.Args
	// scores is the extender's reply.
	scores []byte
}

var calls sync.Pool

// newCall returns a call, which must be finished. It takes over an earlier one's memory only if it could use that much,
// or a stream of small requests would keep a large one's in use for good.
func (s *Server) newCall(e *echo.Context) *call {
	const anyBodyMayUse, perBodyByte = 4 << 20, 16
	claim := memory.Claim{Budget: s.memory}
	c, reused := calls.Get().(*call)
	useful := anyBodyMayUse + perBodyByte*int(e.Request().ContentLength)
	if !reused || c.heldBytes() > useful || claim.Take(c.heldBytes()) != nil {
		c = new(call)
		c.decoder.Claim = c.claimForDecoder
	}
	c.Context = e
	c.claim = claim
	c.body.Reset(&c.claim, e.Request().ContentLength)
	c.reply.Reset(&c.claim, -1)
	c.meter = s.load.Meter(e.Response(), e.Request())
	c.decoder.Limits = s.config.Limits
	c.decoder.Prices = s.config.Converter.Prices
	c.decoder.RunsFull = s.config.RunsFull
	return c
}

func (c *call) finish() {
	const mostKeptBytes = 256 << 20 // nobody claims them until they are used again, or collected
	c.meter.Release()
	c.claim.Release()
	if c.heldBytes() <= mostKeptBytes {
		calls.Put(c)
	}
}

// heldBytes is the memory that the call would bring to another request.
func (c *call) heldBytes() int {
	return c.body.Cap() + c.reply.Cap() + c.decoderBytes + cap(c.scores) + memory.OfList(c.extenderArgs.Nodes)
}

func (c *call) claimForDecoder(bytes int) error {
	more := max(bytes-c.decoderBytes, 0)
	c.decoderBytes += more
	return memory.Take(c.ctx, more)
}

// claimToDecode claims the memory that it may take to decode the body into another program's types.
func (c *call) claimToDecode() error {
	const perByte = 4
	values := min(bytes.Count(c.body.Bytes(), []byte{','}), objects.MaxValues)
	return c.claim.Take(perByte*len(c.body.Bytes()) + objects.ValueBytes*values)
}

// noteDecision tells the caller under which ID its answer is in the log.
func (c *call) noteDecision(id string) { c.Response().Header()[api.DecisionHeader] = []string{id} }
