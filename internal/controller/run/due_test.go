package run

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/controller/job"
	"daybook.dev/daybook/internal/controller/status"
)

var _ = DescribeTable("A poll from noon to 12:01", func(dueIn time.Duration, result *v1alpha1.RunResult, nextIn time.Duration, cause string) {
	run, now := runAt(noon, job.Starting()), noon.Add(time.Minute)
	run.Status.Due, run.Status.Result = &v1alpha1.FilesDue{Time: *status.Seconds(noon.Add(dueIn))}, result
	waitForFiles(run, noon.Add(time.Hour), now).ApplyTo(run, now)
	Expect(run.Status.NextLookTime.Time).To(Equal(noon.Add(nextIn)))
	Expect(status.Stuck(run, now)).To(Equal(cause))
},
	Entry("is repeated at the due time", 3*time.Minute, lacking(1, "a.csv"), 3*time.Minute, ""),
	Entry("is repeated at once if that came meanwhile", 30*time.Second, lacking(1, "a.csv"), 30*time.Second, ""),
	Entry("names what is overdue", time.Duration(0), lacking(3, "s=MI (in/MI (1).csv)", "in/a (2).csv"), 6*time.Minute,
		"due by 12:00, and still awaited: in/MI (1).csv, in/a (2).csv and 1 more"),
	Entry("tells of a file that is not ready", time.Duration(0), &v1alpha1.RunResult{Notes: []string{"1 file not ready"}}, 6*time.Minute,
		"due by 12:00, and still awaited: 1 file not ready"),
	Entry("proves nothing if its report is lost", time.Duration(0), nil, 6*time.Minute, ""),
)

func lacking(count int32, sample ...string) *v1alpha1.RunResult {
	return &v1alpha1.RunResult{Missing: &v1alpha1.MissingValues{Count: count, Sample: sample}}
}
