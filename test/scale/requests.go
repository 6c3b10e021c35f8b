package main

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// requests are the API server's own figures, by verb and resource: "PUT runs/status".
type requests map[string]tally

// tally's seconds are from arrival to answer, so they include the waits for etcd and for a processor.
type tally struct{ count, seconds float64 }

var requestsLine = regexp.MustCompile(
	`^apiserver_request_duration_seconds_(count|sum)\{.*,resource="(\w+)",.*,subresource="(\w*)",verb="(\w+)".*\} (\S+)`)

func (c *cluster) serverMetrics(ctx context.Context) ([]byte, error) {
	return c.Client.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
}

// allocatedMiB returns all that the API server has ever allocated. Unlike its CPU, that hardly depends on the machine's load.
func (c *cluster) allocatedMiB(ctx context.Context) (float64, error) {
	text, err := c.serverMetrics(ctx)
	if err != nil {
		return 0, err
	}
	_, value, _ := strings.Cut(string(text), "\ngo_memstats_alloc_bytes_total ")
	var allocated float64
	_, err = fmt.Sscan(value, &allocated)
	return allocated / (1 << 20), err
}

// requests leaves out watches, and the leases of the leader and of the API server itself.
func (c *cluster) requests(ctx context.Context) (requests, error) {
	text, err := c.serverMetrics(ctx)
	if err != nil {
		return nil, err
	}
	counts := requests{}
	for line := range bytes.Lines(text) {
		parts := requestsLine.FindStringSubmatch(string(line))
		if parts == nil || parts[2] == "leases" || parts[4] == "WATCH" {
			continue
		}
		value, err := strconv.ParseFloat(parts[5], 64)
		if err != nil {
			return nil, err
		}
		kind := strings.TrimSuffix(fmt.Sprintf("%s %s/%s", parts[4], parts[2], parts[3]), "/")
		sum := counts[kind]
		if parts[1] == "count" {
			sum.count += value
		} else {
			sum.seconds += value
		}
		counts[kind] = sum
	}
	if counts.writes() == 0 {
		return nil, fmt.Errorf("the API server's metrics have no line like %s", requestsLine)
	}
	return counts, nil
}

func (r requests) since(before requests) requests {
	added := requests{}
	for kind, now := range r {
		if then := before[kind]; now.count > then.count {
			added[kind] = tally{now.count - then.count, now.seconds - then.seconds}
		}
	}
	return added
}

func (r requests) writes() (sum float64) {
	for kind, made := range r {
		if !strings.HasPrefix(kind, "GET ") && !strings.HasPrefix(kind, "LIST ") {
			sum += made.count
		}
	}
	return sum
}

func (r requests) String() string {
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(r)) {
		parts = append(parts, fmt.Sprintf("%.0f %s at %.1f ms", r[kind].count, kind, 1000*r[kind].seconds/r[kind].count))
	}
	return strings.Join(parts, ", ")
}
