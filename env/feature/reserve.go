package feature

import "github.com/berth/berth/env/cluster"

// reserve is the room on the empty hosts that a task fits, from each sixteenth of the largest size
// up. A fleet that spends its last large hosts on small tasks must later refuse the large ones.
type reserve [18]int

func sixteenths(s *cluster.State, host int32) int { return int(16*s.Shape(int(host)).Size + 0.5) }

func (v *reserve) reset(s *cluster.State, actions []cluster.Action) {
	*v = reserve{}
	for _, a := range actions {
		if s.Hosts[a.Host].Empty() {
			size := sixteenths(s, a.Host)
			v[size] += size * s.EmptyLike(int(a.Host))
		}
	}
	for size := len(v) - 2; size >= 0; size-- {
		v[size] += v[size+1]
	}
}

// spent is the logarithm of all that room over the room on hosts as large as this one.
func (v *reserve) spent(s *cluster.State, host int32) float32 {
	return lesser(Log2(float32(v[0]+1)/float32(v[sixteenths(s, host)]+1)), 6)
}
