// Package fault holds the errors that are the caller's to mend. Each has a kind, which a server turns into a status.
package fault

import (
	"errors"
	"fmt"
)

// Kind is what sort of thing is wrong.
type Kind uint8

// The kinds.
const (
	// None is the kind of any error that is not the caller's.
	None Kind = iota
	// KindInvalid is a request that is malformed.
	KindInvalid
	// KindUnprocessable is a well-formed request that is past a limit, or does not suit its policy.
	KindUnprocessable
	// KindNotFound is a request for something that is not there.
	KindNotFound
	// KindConflict is a request that does not agree with what is kept.
	KindConflict
	// KindTooLarge is a body of too many bytes.
	KindTooLarge
	// KindTooSlow is a body that did not arrive in time.
	KindTooSlow
	// KindUnauthenticated is a request without the credentials that its route needs.
	KindUnauthenticated
	// KindForbidden is a request that no credentials would allow.
	KindForbidden
	// KindBusy is a request that the server cannot take now, and that the caller may send again.
	KindBusy
)

// Error is a fault of the caller's. Its text names the cause.
type Error struct {
	Kind Kind
	Text string
}

func (e *Error) Error() string { return e.Text }

// KindOf returns the kind of the first Error in err's chain, or None.
func KindOf(err error) Kind {
	if fault, ok := errors.AsType[*Error](err); ok {
		return fault.Kind
	}
	return None
}

// New returns an error of any kind.
func New(kind Kind, format string, args ...any) error {
	return &Error{kind, fmt.Sprintf(format, args...)}
}

// Invalid returns an error of KindInvalid.
func Invalid(format string, args ...any) error {
	return New(KindInvalid, format, args...)
}

// Unprocessable returns an error of KindUnprocessable.
func Unprocessable(format string, args ...any) error {
	return New(KindUnprocessable, format, args...)
}

// NotFound returns an error of KindNotFound.
func NotFound(format string, args ...any) error {
	return New(KindNotFound, format, args...)
}

// Conflict returns an error of KindConflict.
func Conflict(format string, args ...any) error {
	return New(KindConflict, format, args...)
}
