// Package ceelimits tells Go's runtime the limits of the run. compile-go adds it to every program.
package ceelimits

import (
	"os"
	"runtime/debug"
	"strconv"
)

// What a run gets when it asks for nothing. Go's stacks are on its heap, and then keep Go's limit.
const defaultStackMB = 64

func init() {
	if mb, _ := strconv.Atoi(os.Getenv("CEE_STACK_MB")); mb > 0 && mb != defaultStackMB {
		debug.SetMaxStack(mb << 20)
	}
	// The collector cannot see the memory limit, and would let garbage pile up past it.
	if mb, _ := strconv.Atoi(os.Getenv("CEE_MEMORY_MB")); mb > 0 && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(mb) << 20 / 8 * 7)
	}
}
