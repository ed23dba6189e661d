// Package fault holds the errors that are the caller's to mend, each with its HTTP status.
package fault

import (
	"fmt"
	"net/http"

	"github.com/berth/berth/api"
)

// New returns a problem with any status.
func New(status int, format string, args ...any) *api.Problem {
	return &api.Problem{Title: http.StatusText(status), Status: status, Detail: fmt.Sprintf(format, args...)}
}

// Invalid is a request that is malformed.
func Invalid(format string, args ...any) error { return New(http.StatusBadRequest, format, args...) }

// Unprocessable is a well-formed request that is past a limit, or does not suit its policy.
func Unprocessable(format string, args ...any) error {
	return New(http.StatusUnprocessableEntity, format, args...)
}
