// Calls C, and is called back. As a shared library it is called by host.c.
package main

/*
long keeps_pointer(long n);
long breaks_pointer(long n);
void breaks_pointer_void(long n);
long calls_back(long n);
*/
import "C"

import (
	"os"
	"runtime"
	"syscall"
	"time"
)

var sink uint64

//go:noinline
func spin(n int) {
	for i := 0; i < n; i++ {
		sink = sink*sink/7 + 1
	}
}

//export calledBack
func calledBack(n C.long) {
	var pcs [16]uintptr
	spin(int(n))
	for i := 0; i < int(n)/200; i++ {
		runtime.Callers(0, pcs[:])
	}
}

//go:noinline
func light() { sink += uint64(C.keeps_pointer(100000)) }

//go:noinline
func heavy() { sink += uint64(C.keeps_pointer(300000)) }

//go:noinline
func broken() { sink += uint64(C.breaks_pointer(1000000)) }

//go:noinline
func jumped() { C.breaks_pointer_void(1000000); sink++ }

// These two are alike but for their names, so no later look at the stack tells which one called.
//
//go:noinline
func first() { sink += uint64(C.breaks_pointer(100000)) }

//go:noinline
func second() { sink += uint64(C.breaks_pointer(100001)) }

//go:noinline
func back() { sink += uint64(C.calls_back(100000)) }

//go:noinline
func run(part string) {
	switch part {
	case "shares":
		light()
		heavy()
	case "broken":
		broken()
	case "jumped":
		jumped()
	case "turns":
		first()
		second()
	case "back":
		back()
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func main() {
	for _, part := range os.Args[1:] {
		for start := cpuTime(); cpuTime()-start < 600*time.Millisecond; {
			for i := 0; i < 10; i++ {
				run(part)
			}
		}
	}
}
