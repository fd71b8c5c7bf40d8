// Spends its time in places whose stacks are known. The argument chooses them.
package main

import (
	"os"
	"runtime"
	"syscall"
	"time"
)

var sink uint64

func mix(x uint64) uint64 {
	return x*x>>3 ^ x*x*x/7 + 1 // mix's line
}

func twice(x uint64) uint64 {
	return mix(mix(x)) // twice's line
}

// It has no frame, so frame pointers alone would miss its caller.
//
//go:noinline
func leaf(n int) {
	x := sink
	for i := 0; i < n; i++ {
		x = twice(x) // leaf's line
	}
	sink = x
}

//go:noinline
func light() { leaf(100000); sink++ }

//go:noinline
func heavy() { leaf(300000); sink++ }

// runtime.Callers works on the system stack.
//
//go:noinline
func trace(n int) {
	var pcs [16]uintptr
	for i := 0; i < n; i++ {
		sink += uint64(runtime.Callers(0, pcs[:]))
	}
}

//go:noinline
func traceLight() { trace(100); sink++ }

//go:noinline
func traceHeavy() { trace(300); sink++ }

//go:noinline
func clock() {
	for i := 0; i < 1000; i++ {
		sink += uint64(time.Now().Nanosecond())
	}
}

//go:noinline
func load(p *uint64) uint64 { return *p }

//go:noinline
func fault() {
	defer func() {
		leaf(100000)
		recover()
	}()
	sink += load(nil)
}

//go:noinline
func interrupt() {
	syscall.Tgkill(syscall.Getpid(), syscall.Gettid(), syscall.SIGURG)
}

// Each frame is larger than a sample's copy of the stack.
//
//go:noinline
func descend(depth int) {
	var room [100000]byte
	if depth == 0 {
		leaf(300000)
	} else {
		descend(depth - 1)
	}
	sink += uint64(room[sink%uint64(len(room))])
}

//go:noinline
func recurse(depth int) {
	if depth > 0 {
		recurse(depth - 1)
	}
	sink++
}

//go:noinline
func grow() {
	done := make(chan bool)
	go func() {
		recurse(50)
		var room [64]byte
		sink += uint64(room[sink%64])
		recurse(1000)
		done <- true
	}()
	<-done
}

//go:noinline
func nap() {
	pause := syscall.NsecToTimespec(50e6)
	syscall.Nanosleep(&pause, nil)
}

//go:noinline
func run(part string) {
	switch part {
	case "shares":
		light()
		heavy()
	case "system":
		traceLight()
		traceHeavy()
	case "clock":
		clock()
	case "fault":
		fault()
	case "signal":
		interrupt()
	case "deep":
		descend(3)
	case "grow":
		grow()
	case "nap":
		nap()
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func main() {
	for _, part := range os.Args[1:] {
		for start := cpuTime(); cpuTime()-start < 300*time.Millisecond; {
			for i := 0; i < 10; i++ {
				run(part)
			}
			if part == "nap" {
				break
			}
		}
	}
}
