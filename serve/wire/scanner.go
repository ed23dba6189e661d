package wire

import (
	"bytes"
	"fmt"

	"github.com/go-faster/jx"

	"github.com/berth/berth/serve/fault"
)

// scanner steps through JSON text. Decoding costs more than all else in a request, so it reads
// punctuation, plain strings and plain numbers itself, and leaves whatever is rarer to jx. It keeps
// the first fault and then stands at the end of the text, so callers check once, when they are done.
type scanner struct {
	text    []byte
	at      int
	problem *fault.Error
	// path leads to the faulty value. It grows outwards as the callers unwind.
	path string
}

func (s *scanner) ok() bool { return s.problem == nil }

func (s *scanner) stop(kind fault.Kind, format string, args ...any) {
	if s.problem == nil {
		s.problem = &fault.Error{Kind: kind, Text: fmt.Sprintf(format, args...)}
		s.at = len(s.text)
	}
}

func (s *scanner) fail(format string, args ...any) { s.stop(fault.KindInvalid, format, args...) }

// within adds a step to the path of a fault.
func (s *scanner) within(format string, step any) { s.path = fmt.Sprintf(format, step) + s.path }

// failField fails for one field of the object that has just been read, unless there is a fault already.
func (s *scanner) failField(field, format string, args ...any) {
	if s.ok() {
		s.fail(format, args...)
		s.within(".%s", field)
	}
}

// peek skips white space, and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.text); s.at++ {
		if c := s.text[s.at]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

// take passes over a byte if it comes next.
func (s *scanner) take(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.at++
	return true
}

func (s *scanner) unexpected(wanted string) {
	if s.at == len(s.text) {
		s.fail("is not valid JSON: it ends where %s should be", wanted)
	}
	found := s.text[s.at:min(s.at+20, len(s.text))]
	s.fail("is not valid JSON: byte %d has %q where %s should be", s.at, found, wanted)
}

// value returns the text of the next value, whatever it is.
func (s *scanner) value() []byte {
	s.peek()
	raw, err := jx.DecodeBytes(s.text[s.at:]).Raw()
	s.at += len(raw)
	if err != nil {
		s.fail("is not valid JSON: %.200v", err)
	}
	return raw
}

// mismatch fails with the value that came in place of what was wanted.
func (s *scanner) mismatch(wanted string) {
	if s.ok() {
		s.fail("must be %s, not %.80s", wanted, s.value())
	}
}

// more reports whether an object or array has another member. first is true if none has been read.
func (s *scanner) more(first bool, end byte) bool {
	c := s.peek()
	if c == end || c == ',' && !first {
		s.at++
		return c != end
	}
	if !first {
		s.unexpected("a comma or " + string(end))
	}
	return s.ok()
}

// plain is true for the bytes that stand for themselves in a string and are ASCII.
var plain = func() (table [256]bool) {
	for c := ' '; c <= '~'; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

// quoted reads a string. ascii is true if it was all plain, and the result is then part of the text.
func (s *scanner) quoted() (content []byte, ascii bool) {
	if s.peek() != '"' {
		s.mismatch("a string")
		return nil, true
	}
	rest := s.text[s.at+1:]
	for i, c := range rest {
		if !plain[c] {
			if c != '"' {
				break
			}
			s.at += i + 2
			return rest[:i], true
		}
	}
	content, _ = jx.DecodeBytes(s.value()).StrBytes() // value has checked it
	return content, false
}

// key reads a member's key and its colon.
func (s *scanner) key() (key []byte, ascii bool) {
	if s.peek() != '"' {
		s.unexpected("a key")
	}
	key, ascii = s.quoted()
	if !s.take(':') {
		s.unexpected("a colon")
	}
	return key, ascii
}

// textIs passes over some text if it comes next.
func (s *scanner) textIs(text []byte) bool {
	if len(text) == 0 || !bytes.HasPrefix(s.text[s.at:], text) {
		return false
	}
	s.at += len(text)
	return true
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// endsNumber reports whether a byte may follow a number.
func endsNumber(c byte) bool { return c == ',' || c == '}' || c == ']' || c <= ' ' }

// thousandths reads a number of up to 15 digits before its point and 3 after, or else nothing.
func (s *scanner) thousandths() (n int64, ok bool) {
	const mostDigits = 15
	rest, i := s.text[s.at:], 0
	for ; i < len(rest) && isDigit(rest[i]); i++ {
		n = 10*n + int64(rest[i]-'0')
	}
	if i == 0 || i > mostDigits || i > 1 && rest[0] == '0' {
		return 0, false
	}
	n *= 1000
	if i+1 < len(rest) && rest[i] == '.' && isDigit(rest[i+1]) {
		i++
		for place := int64(100); place > 0 && i < len(rest) && isDigit(rest[i]); place /= 10 {
			n += place * int64(rest[i]-'0')
			i++
		}
	}
	if i == len(rest) || !endsNumber(rest[i]) {
		return 0, false
	}
	s.at += i
	return n, true
}

// numeral returns the text of a number.
func (s *scanner) numeral(wanted string) []byte {
	if c := s.peek(); !isDigit(c) && c != '-' {
		s.mismatch(wanted)
	}
	return s.value()
}
