package fault

import (
	"errors"
	"fmt"
	"testing"
)

func TestAnErrorKeepsItsKindAndItsText(t *testing.T) {
	for _, test := range []struct {
		err  error
		kind Kind
		text string
	}{
		{Invalid("%d is odd", 3), KindInvalid, "3 is odd"},
		{Unprocessable("too many"), KindUnprocessable, "too many"},
		{NotFound("no %q", "x"), KindNotFound, `no "x"`},
		{Conflict("it runs"), KindConflict, "it runs"},
		{New(KindBusy, "later"), KindBusy, "later"},
		{fmt.Errorf("placing: %w", Conflict("it runs")), KindConflict, "placing: it runs"},
		{errors.New("the disk failed"), None, "the disk failed"},
	} {
		if kind := KindOf(test.err); kind != test.kind || test.err.Error() != test.text {
			t.Errorf("%q has the kind %d, want %q of %d", test.err, kind, test.text, test.kind)
		}
	}
	if kind := KindOf(nil); kind != None {
		t.Errorf("no error has the kind %d", kind)
	}
}
