package wire

// gap is the text that leads up to a value of an object: a brace or a comma, a key, a colon and any white space. After
// the last value it is the closing brace. A body has many objects that are written alike, and comparing is quicker than
// reading, so each gap is expected to be as it last was.
type gap struct {
	text   [38]byte
	length uint8
	// member is the index of the gap's key, or endOfObject.
	member int16
}

// These stand in place of the index of a key.
const (
	endOfObject = -1
	// skipped is a key whose value is null, and that has no index.
	skipped = -2
)

// expected passes over a gap if it comes next.
func (s *scanner) expected(g *gap) bool { return s.textIs(g.text[:g.length]) }

// readGap reads a gap, and notes it in g. first is true if an object must begin here. readKey reads a key and its
// colon, and returns its index. After a fault, the result is endOfObject.
func (s *scanner) readGap(g *gap, first bool, readKey func() int) (member int) {
	from := s.at
	if first && !s.take('{') {
		s.mismatch("an object")
	}
	member = endOfObject
	if s.more(first, '}') {
		member = readKey()
		s.peek()
	}
	if !s.ok() {
		return endOfObject
	}
	if text := s.text[from:s.at]; member != skipped && len(text) <= len(g.text) {
		g.length = uint8(copy(g.text[:], text))
		g.member = int16(member)
	}
	return member
}
