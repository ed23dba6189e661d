package objects

import (
	"bytes"
	"errors"
	"regexp"

	"github.com/go-faster/jx"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
)

// An object's JSON is decoded in two passes. The first copies only the fields that Berth reads, which are listed in
// fields.go. That skips most of the text, never looks at a container's environment, and lets every quantity be
// checked before Kubernetes' own parser sees it.

// These bounds are above what etcd stores for one object.
const (
	maxObjectBytes  = 2 << 20
	maxObjectBraces = 50_000
	// MaxValues counts commas.
	MaxValues = 100_000
)

// ValueBytes is the most memory that Kubernetes' types take for one value of JSON.
const ValueBytes = 500

var (
	errTooLarge = errors.New("it is larger than Kubernetes could store")
	errAbsurd   = errors.New("a quantity has too many digits, or too large an exponent")
)

// Decode reads an object of this kind.
func (k *Kind) Decode(d *jx.Decoder) (runtime.Object, error) {
	w := jx.GetWriter()
	defer jx.PutWriter(w)
	if err := k.fields(d, w); err != nil {
		return nil, err
	}
	object := k.Example.DeepCopyObject()
	return object, unmarshal(w.Buf, object)
}

// unmarshal is the second pass.
func unmarshal(text []byte, object runtime.Object) error {
	tooMany := bytes.Count(text, []byte{'{'}) > maxObjectBraces || bytes.Count(text, []byte{','}) > MaxValues
	if len(text) > maxObjectBytes || tooMany {
		return errTooLarge
	}
	return json.Unmarshal(text, object)
}

// copier copies some of one JSON value.
type copier func(*jx.Decoder, *jx.Writer) error

// whole copies all of a value, which must have no quantity in it.
func whole(d *jx.Decoder, w *jx.Writer) error {
	raw, err := d.RawAppend(w.Buf)
	if err == nil {
		w.Buf = raw
	}
	return err
}

// hugeExponent finds quantities such as "1e999999999", which Kubernetes' parser would take hours over.
var hugeExponent = regexp.MustCompile(`[eE][-+]?\d{4,}`)

func absurd(quantity []byte) bool {
	const maxLength = 64
	return len(quantity) > maxLength || bytes.ContainsAny(quantity, "eE") && hugeExponent.Match(quantity)
}

// quantity copies a quantity, unless it is absurd.
func quantity(d *jx.Decoder, w *jx.Writer) error {
	start := len(w.Buf)
	if err := whole(d, w); err != nil {
		return err
	}
	if absurd(bytes.TrimSpace(w.Buf[start:])) {
		return errAbsurd
	}
	return nil
}

// fields names the fields to copy, each with its own copier.
type fields map[string]copier

// only copies some fields of an object, or of each object in a list.
func only(wanted fields) copier {
	return objectsBy(func(key []byte) copier { return wanted[string(key)] })
}

// each copies every field of an object in the same way.
func each(value copier) copier {
	return objectsBy(func([]byte) copier { return value })
}

// objectsBy copies an object, or a list of them. For each key, choose returns a copier, or nil to leave it out.
func objectsBy(choose func(key []byte) copier) copier {
	return func(d *jx.Decoder, w *jx.Writer) error {
		if d.Next() != jx.Array {
			return copyObject(d, w, choose)
		}
		w.ArrStart()
		err := d.Arr(func(d *jx.Decoder) error {
			separate(w)
			return copyObject(d, w, choose)
		})
		w.ArrEnd()
		return err
	}
}

func copyObject(d *jx.Decoder, w *jx.Writer, choose func(key []byte) copier) error {
	if d.Next() == jx.Null {
		return whole(d, w)
	}
	w.ObjStart()
	err := d.ObjBytes(func(d *jx.Decoder, key []byte) error {
		copyValue := choose(key)
		if copyValue == nil {
			return d.Skip()
		}
		if len(w.Buf) > maxObjectBytes {
			return errTooLarge
		}
		separate(w)
		w.ByteStr(key)
		w.RawStr(":")
		return copyValue(d, w)
	})
	w.ObjEnd()
	return err
}

// separate writes a comma, unless an object or a list has only just begun.
func separate(w *jx.Writer) {
	if last := w.Buf[len(w.Buf)-1]; last != '{' && last != '[' {
		w.Comma()
	}
}
