// Command worker carries out one Run in a Job's pod.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
	_ "time/tzdata" // The image has no zone files.

	"daybook.dev/daybook/internal/worker"
	_ "daybook.dev/daybook/internal/worker/firstgc"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	code := worker.RunInPod(ctx, os.Args[1:], os.Stdout, time.Now)
	stop()
	os.Exit(code)
}
