// Package firstgc puts off the first garbage collection of a program that imports it until the heap holds 32 MiB. A night with little
// to do then needs none, where it would spend a quarter of its processor time on them.
package firstgc

import (
	"runtime"
	"runtime/debug"
)

// Libraries allocate as they are initialized, which is before main.
func init() {
	const percent = 800 // Of the 4 MiB at which Go collects first.
	usual := debug.SetGCPercent(percent)
	runtime.AddCleanup(new([64]byte), func(usual int) { debug.SetGCPercent(usual) }, usual)
}
