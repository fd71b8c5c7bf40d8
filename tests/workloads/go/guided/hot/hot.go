// Package hot has a call that is too large to be inlined without a profile. It imports nothing, so
// that a build with a profile need not compile the standard library again.
package hot

func mix(x uint64) uint64 {
	x = x*0x2545f4914f6cdd1d + x>>29 + x>>3
	x = x*x + x>>31 + x>>5 + x>>7 + x>>11
	x = x*x + x>>13 + x>>17 + x>>19 + x>>23
	x = x*x + x>>37 + x>>41 + x>>43 + x>>47
	x = x*x + x>>2 + x>>4 + x>>6 + x>>8
	return x | 1
}

func step(x uint64) uint64 {
	x += 2
	return mix(x)
}

//go:noinline
func Work(x uint64) uint64 {
	for i := 0; i < 10_000_000; i++ {
		x = step(x)
	}
	return x
}
