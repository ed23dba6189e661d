package objects

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-faster/jx"
)

// ReadList returns the summaries of what kubectl get printed, as JSON or YAML: lists or single objects, one after
// another. It passes over the kinds that Berth does not read.
func (c *Converter) ReadList(text []byte) (objects []Object, err error) {
	read := func(kindName string, item []byte) error {
		at := slices.IndexFunc(Kinds, func(k *Kind) bool { return k.Name == kindName })
		if at < 0 || isCustom(item) {
			return nil
		}
		object, err := Kinds[at].Decode(jx.DecodeBytes(item))
		if err != nil {
			return fmt.Errorf("reading a %s: %w", kindName, err)
		}
		objects = append(objects, c.Summarise(object))
		return nil
	}
	if IsJSON(text) {
		err = eachItem(text, read)
	} else {
		err = eachYAMLDocument(text, func(document []byte) error { return eachItem(document, read) })
	}
	return objects, err
}

// IsJSON reports whether a text begins as a JSON object or array does.
func IsJSON(text []byte) bool {
	next := jx.DecodeBytes(text).Next()
	return next == jx.Object || next == jx.Array
}

// isCustom reports whether an item is a custom resource. Some are named as Kubernetes' own kinds are, such as Job.
func isCustom(item []byte) bool {
	group, _, _ := strings.Cut(fieldOf(item, "apiVersion"), "/")
	return strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io")
}

// visitor is given the kind and the JSON of an object.
type visitor func(kind string, item []byte) error

// byteOrderMark begins some files, and so stands between the documents of files that were joined.
var byteOrderMark = []byte("\uFEFF")

// eachItem visits the objects of some JSON documents.
func eachItem(text []byte, visit visitor) error {
	text = bytes.TrimSpace(text)
	for number := 1; len(text) > 0; number++ {
		document, err := visitDocument(text, visit)
		if inItem, ok := errors.AsType[*itemError](err); ok {
			err = inItem // without the words that the decoder puts before it
		}
		if errors.Is(err, io.ErrUnexpectedEOF) {
			err = fmt.Errorf("it is cut short: %w", err)
		}
		if err != nil && number > 1 {
			err = fmt.Errorf("document %d: %w", number, err)
		}
		if err != nil {
			return err
		}
		text = bytes.TrimSpace(bytes.TrimPrefix(bytes.TrimSpace(text[len(document):]), byteOrderMark))
	}
	return nil
}

// visitDocument visits the objects of the first document in a text, and returns that document. It is a list, an array
// of objects, or one object.
func visitDocument(text []byte, visit visitor) (document []byte, err error) {
	d := jx.DecodeBytes(text)
	if d.Next() == jx.Array {
		return readRaw(d, func() error { return visitArray(d, "", visit) })
	}
	kind, isList := fieldOf(text, "kind"), false
	document, err = readRaw(d, func() error {
		return d.ObjBytes(func(d *jx.Decoder, key []byte) error {
			if string(key) != "items" || d.Next() == jx.Null {
				return d.Skip()
			}
			isList = true
			// The API's own lists, unlike kubectl's, name the kind only once.
			return visitArray(d, strings.TrimSuffix(kind, "List"), visit)
		})
	})
	if err != nil || isList {
		return document, err
	}
	return document, visit(kind, document)
}

// readRaw returns the text of the decoder's next value, once read has been through it.
func readRaw(d *jx.Decoder, read func() error) ([]byte, error) {
	if err := d.Capture(func(*jx.Decoder) error { return read() }); err != nil {
		return nil, err
	}
	return d.Raw()
}

// itemError is a fault in one item of a list.
type itemError struct {
	index int
	err   error
}

func (e *itemError) Error() string { return fmt.Sprintf("items[%d]: %v", e.index, e.err) }
func (e *itemError) Unwrap() error { return e.err }

// visitArray visits each object of an array. One that names no kind is of the kind given.
func visitArray(d *jx.Decoder, kind string, visit visitor) error {
	index := 0
	return d.Arr(func(d *jx.Decoder) error {
		item, err := d.Raw()
		if err == nil {
			err = visit(cmp.Or(fieldOf(item, "kind"), kind), item)
		}
		if err != nil {
			return &itemError{index, err}
		}
		index++
		return nil
	})
}

// fieldOf returns a string of an object, or "" if it has none. It ignores broken JSON, which eachItem reports.
func fieldOf(object []byte, name string) string {
	d := jx.DecodeBytes(object)
	fields, err := d.ObjIter()
	for err == nil && fields.Next() {
		if string(fields.Key()) == name {
			value, _ := d.Str()
			return value
		}
		err = d.Skip()
	}
	return ""
}
