package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
)

const longestBurst = 5 * time.Minute

// burst is what happened from a due time until the last of its Jobs existed.
type burst struct {
	took time.Duration
	// cpu is the controller's, and serverCPU the API server's.
	cpu, serverCPU time.Duration
	// serverMiB is what the API server allocated.
	serverMiB float64
	requests  requests
	load      float64
	jobs      []*metav1.PartialObjectMetadata
}

// nextDueTime returns the first whole minute before which the schedules can be stored and reconciled.
func (c *cluster) nextDueTime() time.Time {
	return time.Now().Add(5*time.Second + time.Duration(c.due)*15*time.Millisecond + time.Minute).Truncate(time.Minute)
}

// timeBurst waits for the due time, and then for a Job from each of the schedules.
func (c *cluster) timeBurst(ctx context.Context, controller program, namespace string, due time.Time) (b burst, err error) {
	ctx, cancel := context.WithDeadline(ctx, due.Add(longestBurst))
	defer cancel()
	watcher, err := c.watchNewJobs(ctx, namespace)
	if err != nil {
		return b, err
	}
	defer watcher.Stop()
	if err := errors.Join(c.awaitIdle(ctx, controller), sleep(ctx, time.Until(due)-2*time.Second)); err != nil {
		return b, err
	}
	requestsBefore, requestsErr := c.requests(ctx)
	allocatedBefore, allocatedErr := c.allocatedMiB(ctx)
	cpuBefore, cpuErr := cpuTime(controller)
	serverBefore, serverErr := cpuTime(c.apiServer)
	if err := errors.Join(requestsErr, allocatedErr, cpuErr, serverErr); err != nil {
		return b, err
	}
	if time.Now().After(due) {
		return b, errors.New("the machine is too busy: the due time came before all was at rest")
	}

	for len(b.jobs) < c.due {
		event, isOpen := <-watcher.ResultChan()
		if !isOpen || event.Type == watch.Error {
			return b, fmt.Errorf("the watch ended after %d Jobs of %d: %w", len(b.jobs), c.due, errors.Join(ctx.Err(), apierrors.FromObject(event.Object)))
		}
		if event.Type == watch.Added {
			b.jobs = append(b.jobs, event.Object.(*metav1.PartialObjectMetadata))
		}
	}
	b.took = time.Since(due)

	cpuAfter, cpuErr := cpuTime(controller)
	serverAfter, serverErr := cpuTime(c.apiServer)
	requestsAfter, requestsErr := c.requests(ctx)
	allocatedAfter, allocatedErr := c.allocatedMiB(ctx)
	b.serverMiB = allocatedAfter - allocatedBefore
	b.cpu, b.serverCPU, b.requests = cpuAfter-cpuBefore, serverAfter-serverBefore, requestsAfter.since(requestsBefore)
	b.load, err = loadAverage()
	return b, errors.Join(cpuErr, serverErr, requestsErr, allocatedErr, err, oneEach(b.jobs))
}

func (c *cluster) watchNewJobs(ctx context.Context, namespace string) (watch.Interface, error) {
	names, err := metadata.NewForConfig(c.Config())
	if err != nil {
		return nil, err
	}
	jobs := names.Resource(batchv1.SchemeGroupVersion.WithResource("jobs")).Namespace(namespace)
	present, err := jobs.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return nil, err
	}
	return jobs.Watch(ctx, metav1.ListOptions{ResourceVersion: present.ResourceVersion})
}

func oneEach(jobs []*metav1.PartialObjectMetadata) error {
	owners := map[string]bool{}
	for _, job := range jobs {
		owners[job.OwnerReferences[0].Name] = true
	}
	if len(owners) < len(jobs) {
		return fmt.Errorf("%d Jobs came from only %d schedules", len(jobs), len(owners))
	}
	return nil
}
