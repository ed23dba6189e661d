package serve

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/berth/berth/api"
	"github.com/berth/berth/models"
	"github.com/berth/berth/serve/fault"
	"github.com/berth/berth/serve/guard"
	"github.com/berth/berth/serve/wire"
)

// guarded checks a route's callers, and times its requests.
func (s *Server) guarded(level guard.Level) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			began := time.Now()
			err := s.config.Access.Check(c.Request(), level)
			if err == nil {
				err = next(c)
			}
			if err != nil {
				s.sendError(err, c)
			}
			s.metrics.Requests.WithLabelValues(c.Path(), strconv.Itoa(c.Response().Status)).Observe(time.Since(began).Seconds())
			return nil
		}
	}
}

// call is a request whose body has been read. Its memory is used again, so neither a handler nor
// its reply may keep any of it past the response.
type call struct {
	echo.Context
	ctx     context.Context
	body    bytes.Buffer
	meter   guard.Body
	decoder wire.Decoder
	// scratch is for a reply that is encoded by hand.
	scratch []byte
}

var calls = sync.Pool{New: func() any { return new(call) }}

// keptBytes is the largest body whose memory is kept for another request.
const keptBytes = 4 << 20

// work reads a request's body, whatever its Content-Type, waits for a turn, and sends the handler's reply.
func (s *Server) work(handle func(*call) (reply any, err error)) echo.HandlerFunc {
	return func(e echo.Context) error {
		request, limits := e.Request(), &s.config.Limits
		if request.ContentLength > limits.BodyBytes {
			return limits.TooLarge()
		}
		c := calls.Get().(*call)
		c.Context, c.meter, c.decoder.Limits = e, s.load.Meter(e.Response().Writer, request), *limits
		defer func() {
			if c.meter.Release(); c.body.Cap() <= keptBytes {
				calls.Put(c)
			}
		}()
		if err := limits.Read(&c.body, &c.meter); err != nil {
			return err
		}
		turn, err := s.load.Turn(request.Context(), c.body.Len())
		if err != nil {
			return err
		}
		reply, err := func() (any, error) {
			var cancel func()
			c.ctx, cancel = context.WithTimeout(request.Context(), s.load.WorkTimeout)
			defer func() { cancel(); <-turn }() // before sending, so that a slow reader holds no turn
			return handle(c)
		}()
		if err != nil {
			return err
		}
		return send(e, reply)
	}
}

// encoded is a reply that is JSON already.
type encoded []byte

func send(c echo.Context, reply any) error { return sendAs(c, http.StatusOK, jsonType, reply) }

var jsonType, problemType, noSniff = []string{echo.MIMEApplicationJSON}, []string{"application/problem+json"}, []string{"nosniff"}

// sendAs always sets Content-Length: a chunked reply costs some callers their connection.
func sendAs(c echo.Context, status int, contentType []string, reply any) (err error) {
	body, ready := reply.(encoded)
	if !ready {
		if body, err = json.Marshal(reply); err != nil {
			return err
		}
	}
	header := c.Response().Header()
	header["Content-Type"], header["X-Content-Type-Options"], header["Content-Length"] = contentType, noSniff, []string{strconv.Itoa(len(body))}
	c.Response().WriteHeader(status)
	_, err = c.Response().Write(body)
	return err
}

// statusGone is what a request is counted as when its caller has left, as in nginx.
const statusGone = 499

// sendError is the one place where an error becomes a status. What is not the caller's fault is
// logged and not shown.
func (s *Server) sendError(err error, c echo.Context) {
	var problem *api.Problem
	var routing *echo.HTTPError
	request := c.Request()
	switch {
	case c.Response().Committed:
		return
	case errors.As(err, &problem):
	case request.Context().Err() != nil:
		problem = fault.New(statusGone, "the caller has gone")
	case errors.Is(err, context.DeadlineExceeded):
		problem = fault.New(http.StatusServiceUnavailable, "the request took longer than %s (work-timeout)", s.load.WorkTimeout)
	case errors.Is(err, models.ErrUnknown):
		problem = fault.New(http.StatusNotFound, "%v", err)
	case errors.Is(err, models.ErrRefused):
		problem = fault.New(http.StatusUnprocessableEntity, "%v", err)
	case errors.Is(err, models.ErrNoFolder):
		problem = fault.New(http.StatusConflict, "%v", err)
	case errors.As(err, &routing):
		problem = fault.New(routing.Code, "there is no route %s %.200q; /openapi.json lists them", request.Method, request.URL.Path)
	default:
		s.config.Log.Error("request failed", "route", c.Path(), "error", err)
		problem = fault.New(http.StatusInternalServerError, "Berth failed; its log has the cause")
	}
	switch problem.Status {
	case http.StatusServiceUnavailable:
		c.Response().Header().Set("Retry-After", "1")
	case http.StatusUnauthorized:
		c.Response().Header().Set("WWW-Authenticate", "Bearer")
	}
	_ = sendAs(c, problem.Status, problemType, problem) // a failed write means that the caller has gone
}
