// Writes cpu.pb.gz and heap.pb.gz, with labels and inlined calls.
package main

import (
	"context"
	"os"
	"runtime"
	"runtime/pprof"
	"syscall"
	"time"
)

var kept [][]byte

func mix(n uint64) uint64 { return n*6364136223846793005 + 1 }

func cpuTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano())
}

func work(context.Context) {
	n := uint64(1)
	for start := cpuTime(); cpuTime()-start < 150*time.Millisecond; {
		for i := 0; i < 1000000; i++ {
			n = mix(n)
		}
		kept = append(kept, make([]byte, 100000+n%2))
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func create(name string) *os.File {
	file, err := os.Create(name)
	check(err)
	return file
}

func main() {
	check(pprof.StartCPUProfile(create("cpu.pb.gz")))
	for _, route := range []string{"/cart", "/search"} {
		pprof.Do(context.Background(), pprof.Labels("route", route), work)
	}
	pprof.StopCPUProfile()
	runtime.GC()
	check(pprof.Lookup("allocs").WriteTo(create("heap.pb.gz"), 0))
}
