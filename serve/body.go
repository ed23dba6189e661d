package serve

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"sync"

	"github.com/labstack/echo/v4"

	"github.com/berth/berth/api"
	"github.com/berth/berth/serve/fault"
	"github.com/berth/berth/serve/wire"
)

// workspace is the memory that one request needs, kept for the next.
type workspace struct {
	body    bytes.Buffer
	decoder wire.Decoder
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// bodyHandler answers a request whose body has been read. Neither it nor its reply may keep the
// decoder or the body past the response.
type bodyHandler func(c echo.Context, decoder *wire.Decoder, body []byte) (reply any, err error)

// withBody reads the body, whatever its Content-Type, up to the limit.
func (s *Server) withBody(handle bodyHandler) echo.HandlerFunc {
	return func(c echo.Context) error {
		request, limits := c.Request(), &s.config.Limits
		if request.ContentLength > limits.BodyBytes {
			return limits.TooLarge()
		}
		w := workspaces.Get().(*workspace)
		defer workspaces.Put(w)
		if err := limits.Read(&w.body, request.Body); err != nil {
			return err
		}
		w.decoder.Limits = *limits
		reply, err := handle(c, &w.decoder, w.body.Bytes())
		if err != nil {
			return err
		}
		return send(c, reply)
	}
}

func send(c echo.Context, reply any) error {
	return sendAs(c, http.StatusOK, echo.MIMEApplicationJSON, reply)
}

// sendAs always sets Content-Length: a chunked reply costs some callers their connection.
func sendAs(c echo.Context, status int, contentType string, reply any) error {
	body, err := json.Marshal(reply)
	if err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderContentLength, strconv.Itoa(len(body)))
	return c.Blob(status, contentType, body)
}

// sendError is the one place where an error becomes a status. What is not the caller's fault is
// logged and not shown.
func (s *Server) sendError(err error, c echo.Context) {
	var problem *api.Problem
	var routing *echo.HTTPError
	request := c.Request()
	switch {
	case c.Response().Committed || request.Context().Err() != nil && !errors.As(err, &problem):
		return
	case errors.As(err, &problem):
	case errors.As(err, &routing):
		problem = fault.New(routing.Code, "there is no route %s %.200q; /openapi.json lists them", request.Method, request.URL.Path)
	default:
		s.config.Log.Error("request failed", "route", c.Path(), "error", err)
		problem = fault.New(http.StatusInternalServerError, "Berth failed; its log has the cause")
	}
	_ = sendAs(c, problem.Status, "application/problem+json", problem) // a failed write means that the caller has gone
}
