package memory

import "reflect"

// OfList is the memory of a list's own array.
func OfList[T any](list []T) int { return cap(list) * int(reflect.TypeFor[T]().Size()) }

// Behind is about the memory that a value points to. It follows every pointer, so there must be no cycle.
func Behind(value any) int { return behind(reflect.ValueOf(value)) }

func behind(v reflect.Value) (bytes int) {
	switch v.Kind() {
	case reflect.String:
		return v.Len()
	case reflect.Pointer:
		if !v.IsNil() {
			return whole(v.Elem())
		}
	case reflect.Struct:
		for i := range v.NumField() {
			bytes += behind(v.Field(i))
		}
	case reflect.Slice:
		for i := range v.Len() {
			bytes += whole(v.Index(i))
		}
	case reflect.Map:
		const slack = 2 // a map is never full
		for key, value := range v.Seq2() {
			bytes += slack * (whole(key) + whole(value))
		}
	default:
	}
	return bytes
}

func whole(v reflect.Value) int { return int(v.Type().Size()) + behind(v) }
