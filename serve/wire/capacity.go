package wire

import (
	"math"

	"github.com/berth/berth/env/mms"
)

var capacityFields = required("arrival_rate", "service_rate").optional("servers", "max_wait_seconds")

// Capacity decodes a capacity request.
func (d *Decoder) Capacity(body []byte) (q mms.Question, err error) {
	d.reset(body)
	d.object(capacityFields, func(key string) {
		switch key {
		case "arrival_rate":
			q.ArrivalRate = d.number(0, math.MaxFloat64)
		case "service_rate":
			q.ServiceRate = d.number(0, math.MaxFloat64)
		case "servers":
			q.Servers = d.count(1, maxCount)
		case "max_wait_seconds":
			q.MaxWaitSeconds = d.number(0, math.MaxFloat64)
		}
	})
	return q, d.finish()
}
