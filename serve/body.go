package serve

import (
	"context"
	"encoding/json"
	jsonv2 "encoding/json/v2"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/labstack/echo/v5"

	"github.com/berth/berth/serve/guard"
	"github.com/berth/berth/serve/memory"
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
		return s.answer(c, len(c.body.Bytes()), handle)
	}
}

// stream is work for a handler that reads the body itself, through streamed, in the turn of a large request.
func (s *Server) stream(handle handler) echo.HandlerFunc {
	return func(e *echo.Context) error {
		c := s.newCall(e)
		defer c.finish()
		return s.answer(c, math.MaxInt, handle)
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

// answer sends a handler's reply once its turn is over, so that a slow reader holds none.
func (s *Server) answer(c *call, bodyBytes int, handle handler) error {
	reply, err := s.takeTurn(c, bodyBytes, handle)
	if err != nil {
		return err
	}
	return send(c.Context, reply)
}

// takeTurn handles a call in its turn, and encodes the reply.
func (s *Server) takeTurn(c *call, bodyBytes int, handle handler) (encoded, error) {
	turn, err := s.load.Turn(c.Request().Context(), bodyBytes)
	if err != nil {
		return nil, err
	}
	defer func() { <-turn }()
	ctx, cancel := context.WithTimeout(c.Request().Context(), s.load.WorkTimeout)
	defer cancel()
	c.ctx = memory.With(ctx, &c.claim)
	reply, err := handle(c)
	if ready, isEncoded := reply.(encoded); isEncoded || err != nil {
		return ready, err
	}
	err = jsonv2.MarshalWrite(&c.reply, reply, json.DefaultOptionsV1())
	return c.reply.Bytes(), err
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
