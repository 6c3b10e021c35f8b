package job

import "daybook.dev/daybook/api/v1alpha1"

// MemoryLimit returns the bytes that a worker's pod may use.
func MemoryLimit(worker v1alpha1.WorkerSpec) int64 {
	limits := resourcesOf(worker, Site{}).Limits
	return limits.Memory().Value()
}
