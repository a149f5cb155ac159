// Writes cpu.pb.gz and heap.pb.gz, with labels and inlined calls.
package main

import (
	"context"
	"os"
	"runtime"
	"runtime/pprof"
)

var kept [][]byte

func mix(n uint64) uint64 { return n*6364136223846793005 + 1 }

// It reads no CPU clock: on crowded cores, a thread that does may run between the kernel's ticks.
func work(context.Context) {
	n := uint64(1)
	for round := 0; round < 200; round++ {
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
