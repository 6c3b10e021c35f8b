package v1alpha1

// Annotations.
const (
	// AnnotationRequestedAt on a Datasource or an Output asks for one run each time its value changes.
	AnnotationRequestedAt = "daybook.dev/requestedAt"
	// AnnotationStartedUID is the UID that a Run had when it started. A restored copy has another one.
	AnnotationStartedUID = "daybook.dev/started-uid"
	// AnnotationNumber is a started Run's number, kept where a backup without status keeps it.
	AnnotationNumber = "daybook.dev/number"
	// AnnotationSnapshots on a Run made by afterRefresh holds its refresh's snapshots: "sales=123,stock=456".
	AnnotationSnapshots = "daybook.dev/snapshots"
)

// Labels. An object's name is shortened, with a hash, where it is too long for a label.
const (
	// LabelTrigger says what made a Run. Only Runs that carry it are pruned.
	LabelTrigger = "daybook.dev/trigger"
	// LabelDatasource names the Datasource of a Run, Job or pod.
	LabelDatasource = "daybook.dev/datasource"
	// LabelOutput names the Output of a Run, Job or pod.
	LabelOutput = "daybook.dev/output"
	// LabelRun names the Run of a Job or pod.
	LabelRun = "daybook.dev/run"
	// LabelBackfill is on the Runs that kubectl daybook backfill makes.
	LabelBackfill = "daybook.dev/backfill"
)

// Values of LabelTrigger.
const (
	TriggerSchedule = "schedule"
	TriggerRequest  = "request"
	TriggerRefresh  = "refresh"
	TriggerBook     = "book"
	TriggerCLI      = "cli"
)

// Condition types.
const (
	// ConditionReady is true when the spec can run.
	ConditionReady = "Ready"
	// ConditionReconciling is present while an object waits for another that it names.
	ConditionReconciling = "Reconciling"
	// ConditionStalled is present when the spec cannot run until someone changes it.
	ConditionStalled = "Stalled"
	// ConditionLastRunSucceeded tells how the latest Run ended.
	ConditionLastRunSucceeded = "LastRunSucceeded"
	// ConditionFresh is false when nothing has succeeded within staleAfter, or only refreshes that found nothing.
	ConditionFresh = "Fresh"
	// ConditionDaysComplete is false while any day is in trouble.
	ConditionDaysComplete = "DaysComplete"
	// ConditionPublished is false while a Datasource's catalog is behind its table.
	ConditionPublished = "Published"
	// ConditionSucceeded is a Run's result: Unknown until it ends.
	ConditionSucceeded = "Succeeded"
	// ConditionDisrupted is on a Run one of whose pods was evicted or preempted, however the Run ends.
	ConditionDisrupted = "Disrupted"
)

// DefaultTableClaim holds the tables of a namespace's Datasources that name no Connection for theirs.
const DefaultTableClaim = "daybook-tables"
