package serve

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"

	"github.com/labstack/echo/v5"

	"github.com/berth/berth/api"
	"github.com/berth/berth/models"
	"github.com/berth/berth/serve/fault"
)

// errPanic is the error that contain makes of a panic.
var errPanic = errors.New("panic")

// contain turns a panic into an error, so that it costs one request and no more.
func contain(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", errPanic, cause, debug.Stack())
		}
	}()
	return work()
}

var statuses = [...]int{
	fault.KindInvalid:         http.StatusBadRequest,
	fault.KindUnprocessable:   http.StatusUnprocessableEntity,
	fault.KindNotFound:        http.StatusNotFound,
	fault.KindConflict:        http.StatusConflict,
	fault.KindTooLarge:        http.StatusRequestEntityTooLarge,
	fault.KindTooSlow:         http.StatusRequestTimeout,
	fault.KindUnauthenticated: http.StatusUnauthorized,
	fault.KindForbidden:       http.StatusForbidden,
	fault.KindBusy:            http.StatusServiceUnavailable,
}

// statusGone is what a request is counted as when its caller has left, as in nginx.
const statusGone = 499

// statusOf is the one place where an error becomes a status. What is not the caller's fault is logged and not shown.
func (s *Server) statusOf(err error, c *echo.Context) (status int, detail string) {
	request := c.Request()
	if callers, ok := errors.AsType[*fault.Error](err); ok {
		return statuses[callers.Kind], callers.Text
	}
	if code := echo.StatusCode(err); code != 0 {
		return code,
			fmt.Sprintf("there is no route %s %.200q; /openapi.json lists them", request.Method, request.URL.Path)
	}
	switch {
	case request.Context().Err() != nil && !errors.Is(err, errPanic):
		return statusGone, "the caller has gone"
	case errors.Is(err, context.DeadlineExceeded):
		return http.StatusServiceUnavailable,
			fmt.Sprintf("the request took longer than %s (work-timeout)", s.load.WorkTimeout)
	case errors.Is(err, models.ErrUnknown):
		return http.StatusNotFound, err.Error()
	case errors.Is(err, models.ErrRefused):
		return http.StatusUnprocessableEntity, err.Error()
	case errors.Is(err, models.ErrNoFolder):
		return http.StatusConflict, err.Error()
	}
	s.logFailure(c, err)
	return http.StatusInternalServerError, "Berth failed; its log has the cause"
}

func (s *Server) logFailure(c *echo.Context, err error) {
	s.config.Log.Error("request failed", "route", c.Path(), "error", err)
}

// sendError answers with a problem, unless the reply has begun.
func (s *Server) sendError(c *echo.Context, err error) {
	if response, _ := echo.ResolveResponseStatus(c.Response(), nil); response.Committed {
		return
	}
	status, detail := s.statusOf(err, c)
	switch status {
	case http.StatusServiceUnavailable:
		c.Response().Header().Set("Retry-After", "1")
	case http.StatusUnauthorized:
		c.Response().Header().Set("WWW-Authenticate", "Bearer")
	}
	problem := api.Problem{Title: http.StatusText(status), Status: status, Detail: detail}
	_ = sendAs(c, status, problemType, problem) // a failed write means that the caller has gone
}
