package slots

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/plan/connections"
)

// demand is the slots that one Run needs.
type demand struct {
	run         client.ObjectKey
	uid         string
	connections []string
	// limits has the maxConcurrentRuns of each of the connections. 0 means no limit.
	limits []int
	// slots is how many it needs on each Connection: one for each pod that runs at once.
	slots int
	// ticket is the Run's place in the queue.
	ticket int64
}

func demandOf(run *v1alpha1.Run, frozen *plan.Plan) demand {
	want := demand{run: client.ObjectKeyFromObject(run), uid: string(run.UID), connections: frozen.Occupied()}
	want.slots = frozen.ShardsAtOnce()
	for _, name := range want.connections {
		connection := frozen.Connections[name]
		want.limits = append(want.limits, connections.Slots(&connection))
	}
	return want
}

func (d demand) isLimited() bool {
	return slices.ContainsFunc(d.limits, func(limit int) bool { return limit > 0 })
}

// usage counts the slots in use.
type usage struct {
	maxActive, active int
	byNamespace       map[string]int
	byConnection      map[client.ObjectKey]int
	// lastGrant is higher for a namespace that got a slot more recently.
	lastGrant map[string]int64
}

func newUsage(maxActive int, lastGrant map[string]int64) *usage {
	return &usage{maxActive: maxActive, lastGrant: lastGrant, byNamespace: map[string]int{}, byConnection: map[client.ObjectKey]int{}}
}

func (u *usage) add(namespace string, connections []string, slots int) {
	u.active++
	u.byNamespace[namespace]++
	for _, name := range connections {
		u.byConnection[client.ObjectKey{Namespace: namespace, Name: name}] += slots
	}
}

// admit hands out the free slots and returns the Runs that get them. Each slot goes to the namespace that holds the
// fewest, or in a tie to the one whose last grant is oldest. Within a namespace it goes to the Run that has waited
// longest and whose Connections have room.
func (u *usage) admit(waiting []demand) []client.ObjectKey {
	slices.SortFunc(waiting, func(a, b demand) int { return cmp.Compare(a.ticket, b.ticket) })
	queues := map[string][]demand{}
	for _, want := range waiting {
		queues[want.run.Namespace] = append(queues[want.run.Namespace], want)
	}

	var admitted []client.ObjectKey
	namespaces := slices.Collect(maps.Keys(queues))
	for len(namespaces) > 0 && (u.maxActive == 0 || u.active < u.maxActive) {
		namespace := slices.MinFunc(namespaces, func(a, b string) int {
			return cmp.Or(cmp.Compare(u.byNamespace[a], u.byNamespace[b]), cmp.Compare(u.lastGrant[a], u.lastGrant[b]),
				cmp.Compare(queues[a][0].ticket, queues[b][0].ticket))
		})
		queue := queues[namespace]
		next := u.firstWithRoom(queue)
		if next >= 0 {
			u.add(namespace, queue[next].connections, queue[next].slots)
			admitted = append(admitted, queue[next].run)
			queues[namespace] = queue[next+1:]
		}
		if next < 0 || next == len(queue)-1 {
			namespaces = slices.DeleteFunc(namespaces, func(name string) bool { return name == namespace })
		}
	}
	return admitted
}

// firstWithRoom returns the position of the first Run whose Connections have room, or -1. A Run that is passed over
// reserves its slots on the full Connection, or Runs that need fewer would starve it. One that needs several slots
// reserves them on all its Connections, which might otherwise never have room at the same time.
func (u *usage) firstWithRoom(queue []demand) int {
	for position, want := range queue {
		full := u.fullConnection(want)
		if full < 0 {
			return position
		}
		for i, name := range want.connections {
			if i == full || want.slots > 1 && want.limits[i] > 0 {
				u.byConnection[client.ObjectKey{Namespace: want.run.Namespace, Name: name}] += want.slots
			}
		}
	}
	return -1
}

func (u *usage) hasRoom(want demand) bool {
	return (u.maxActive == 0 || u.active < u.maxActive) && u.fullConnection(want) < 0
}

// fullConnection returns the position of a Connection that has too few slots for the Run, or -1.
func (u *usage) fullConnection(want demand) int {
	for i, name := range want.connections {
		if want.limits[i] > 0 && u.byConnection[client.ObjectKey{Namespace: want.run.Namespace, Name: name}]+want.slots > want.limits[i] {
			return i
		}
	}
	return -1
}

// waitingFor says why admit left a Run out.
func (u *usage) waitingFor(want demand) string {
	if i := u.fullConnection(want); i >= 0 {
		slots := "a slot"
		if want.slots > 1 {
			slots = fmt.Sprintf("%d slots for its shards", want.slots)
		}
		return fmt.Sprintf("waiting for %s on Connection %q (maxConcurrentRuns is %d)", slots, want.connections[i], want.limits[i])
	}
	return fmt.Sprintf("waiting for a slot of the manager (--max-active-runs is %d)", u.maxActive)
}
