package cluster

// Power is a host's draw in watts at evenly spaced loads from idle to full. It has two points or more.
type Power []float64

// DefaultPower is assumed for a host whose curve is not given.
var DefaultPower = Power{100, 250}

func (p Power) orDefault() Power {
	if p == nil {
		return DefaultPower
	}
	return p
}

// Watts interpolates the draw at a load, which is clipped to [0, 1].
func (p Power) Watts(load float64) float64 {
	p = p.orDefault()
	last := len(p) - 1
	if load >= 1 {
		return p[last]
	}
	position := max(load, 0) * float64(last)
	i := int(position)
	return p[i] + (p[i+1]-p[i])*(position-float64(i))
}
