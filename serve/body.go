package serve

import (
	"bytes"
	"context"
	"encoding/json"
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/labstack/echo/v5"

	"github.com/berth/berth/api"
	"github.com/berth/berth/serve/guard"
	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/wire"
)

// guarded checks a route's callers, and times its requests.
func (s *Server) guarded(level guard.Level) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c *echo.Context) error {
			began := time.Now()
			err := s.config.Access.Check(c.Request(), level)
			if err == nil {
				err = contain(func() error { return next(c) })
			}
			if err != nil {
				s.sendError(c, err)
			}
			_, status := echo.ResolveResponseStatus(c.Response(), nil)
			s.metrics.Requests.WithLabelValues(c.Path(), strconv.Itoa(status)).Observe(time.Since(began).Seconds())
			return nil
		}
	}
}

// call is a request whose body has been read. Its memory is used again, so neither a handler nor
// its reply may keep any of it past the response.
type call struct {
	*echo.Context
	ctx          context.Context
	body         bytes.Buffer
	meter        guard.Body
	decoder      wire.Decoder
	extenderArgs kube.Args
	// scratch is for a reply that is encoded by hand.
	scratch []byte
}

var calls = sync.Pool{New: func() any { return new(call) }}

// keptBytes is the largest body whose memory is kept for another request.
const keptBytes = 4 << 20

func (s *Server) newCall(e *echo.Context) *call {
	c := calls.Get().(*call)
	c.Context = e
	c.meter = s.load.Meter(e.Response(), e.Request())
	c.decoder.Limits = s.config.Limits
	c.decoder.Prices = s.config.Converter.Prices
	c.decoder.RunsFull = s.config.RunsFull
	return c
}

func (c *call) finish() {
	c.meter.Release()
	if c.body.Cap() <= keptBytes {
		calls.Put(c)
	}
}

// noteDecision tells the caller under which ID its answer is in the log.
func (c *call) noteDecision(id string) { c.Response().Header()[api.DecisionHeader] = []string{id} }

// handler answers a call with a reply that can be written as JSON.
type handler func(*call) (reply any, err error)

// work reads a request's body, whatever its Content-Type, waits for a turn, and sends the handler's reply.
func (s *Server) work(handle handler) echo.HandlerFunc {
	return func(e *echo.Context) error {
		request, limits := e.Request(), &s.config.Limits
		if request.ContentLength > limits.BodyBytes {
			return limits.TooLarge()
		}
		c := s.newCall(e)
		defer c.finish()
		if err := limits.Read(&c.body, &c.meter); err != nil {
			return err
		}
		reply, err := s.takeTurn(c, c.body.Len(), handle)
		if err != nil {
			return err
		}
		return send(e, reply)
	}
}

// stream is work for a handler that reads the body itself, through streamed, in the turn of a large request.
func (s *Server) stream(handle handler) echo.HandlerFunc {
	return func(e *echo.Context) error {
		c := s.newCall(e)
		defer c.finish()
		reply, err := s.takeTurn(c, math.MaxInt, handle)
		if err != nil {
			return err
		}
		return send(e, reply)
	}
}

// streamed is a call's body for a reader that does not keep it. It ends when the time for the work does.
type streamed struct{ call *call }

func (s streamed) Read(p []byte) (int, error) {
	if err := s.call.ctx.Err(); err != nil {
		return 0, err
	}
	defer s.call.meter.Release()
	return s.call.meter.Read(p)
}

// takeTurn handles a call in its turn. That is over before the reply is sent, so a slow reader holds none.
func (s *Server) takeTurn(c *call, bodyBytes int, handle handler) (reply any, err error) {
	turn, err := s.load.Turn(c.Request().Context(), bodyBytes)
	if err != nil {
		return nil, err
	}
	defer func() { <-turn }()
	ctx, cancel := context.WithTimeout(c.Request().Context(), s.load.WorkTimeout)
	defer cancel()
	c.ctx = ctx
	return handle(c)
}

// encoded is a reply that is JSON already.
type encoded []byte

func send(c *echo.Context, reply any) error { return sendAs(c, http.StatusOK, jsonType, reply) }

// These are values of headers, which every reply shares.
var (
	jsonType    = []string{echo.MIMEApplicationJSON}
	problemType = []string{"application/problem+json"}
	noSniff     = []string{"nosniff"}
)

// sendAs always sets Content-Length: a chunked reply costs some callers their connection.
func sendAs(c *echo.Context, status int, contentType []string, reply any) (err error) {
	body, ready := reply.(encoded)
	if !ready {
		body, err = json.Marshal(reply)
		if err != nil {
			return err
		}
	}
	header := c.Response().Header()
	header["Content-Type"] = contentType
	header["X-Content-Type-Options"] = noSniff
	header["Content-Length"] = []string{strconv.Itoa(len(body))}
	c.Response().WriteHeader(status)
	_, err = c.Response().Write(body)
	return err
}
