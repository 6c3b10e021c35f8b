package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/protocol/handover"
	"daybook.dev/daybook/internal/protocol/report"
)

// The Connections, each with a Secret of its name if it needs one. The last is also a claim, in the run's own folder.
const onVolume, overSFTP, inPostgres, onS3, outbox = "volume", "sftp", "postgres", "s3", "outbox"

const secrets, defaultMemory = "secrets", 1 << 30

func (b *bench) writeSecret(name string, values map[string]string) error {
	err := os.MkdirAll(b.path(secrets, name), 0o700)
	for key, value := range values {
		err = errors.Join(err, os.WriteFile(b.path(secrets, name, key), []byte(value), 0o600))
	}
	return err
}

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "bench", Name: name, UID: types.UID(name)}
}

// world has a Connection for each server that is running, and no feeds.
func (b *bench) world(at time.Time) check.World {
	specs := map[string]v1alpha1.ConnectionSpec{
		onVolume: {Volume: &v1alpha1.VolumeConnection{ClaimName: inbox}},
		outbox:   {Volume: &v1alpha1.VolumeConnection{ClaimName: outbox}},
		overSFTP: {
			SecretRef: &v1alpha1.Reference{Name: overSFTP},
			SFTP:      &v1alpha1.SFTPConnection{Host: b.sftp.Host, Port: int32(b.sftp.Port), HostKeys: b.sftp.HostKeys},
		},
	}
	if b.postgres != nil {
		specs[inPostgres] = b.postgres.Connection(b.database, inPostgres)
	}
	if b.minio != nil {
		specs[onS3] = v1alpha1.ConnectionSpec{
			SecretRef: &v1alpha1.Reference{Name: onS3},
			S3:        &v1alpha1.S3Connection{Bucket: b.bucket, Endpoint: b.minio.Endpoint, Region: b.minio.Region},
		}
	}
	w := check.World{At: at, Connections: map[string]*v1alpha1.Connection{}, Datasources: map[string]*v1alpha1.Datasource{}}
	for name, spec := range specs {
		w.Connections[name] = &v1alpha1.Connection{ObjectMeta: named(name), Spec: spec}
	}
	return w
}

func (b *bench) freeze(spec v1alpha1.RunSpec, w check.World) (*plan.Plan, error) {
	b.started++
	spec.At = &metav1.Time{Time: w.At}
	return plan.Freeze(&v1alpha1.Run{ObjectMeta: named(fmt.Sprint("run-", b.started)), Spec: spec}, b.started, w)
}

// runWorker runs the worker as a Job's pod does. The folder tables stands for the tables' claim.
func (b *bench) runWorker(ctx context.Context, p *plan.Plan, memory int64, tables, work string) (spent cost, ended report.Report, err error) {
	frozen, err := p.Marshal()
	if err != nil {
		return spent, ended, err
	}
	planFile, reportFile, scratch := filepath.Join(work, handover.PlanFile), filepath.Join(work, "report"), filepath.Join(work, "scratch")
	if err := errors.Join(os.WriteFile(planFile, frozen, 0o600),
		os.MkdirAll(tables, 0o755), os.Mkdir(scratch, 0o755), os.Mkdir(filepath.Join(work, outbox), 0o755),
		os.Symlink(tables, filepath.Join(work, v1alpha1.DefaultTableClaim)), os.Symlink(b.path(inbox), filepath.Join(work, inbox))); err != nil {
		return spent, ended, err
	}
	var args []string
	for name, value := range map[string]string{
		handover.FlagPlan: planFile, handover.FlagPlanHash: handover.Hash(frozen), handover.FlagReport: reportFile,
		handover.FlagSecrets: b.path(secrets), handover.FlagClaims: work, handover.FlagScratch: scratch, handover.FlagMemoryLimit: fmt.Sprint(memory),
	} {
		args = append(args, "--"+name+"="+value)
	}
	if spent, err = timed(ctx, b.worker, args...); err != nil {
		return spent, ended, err
	}
	message, err := os.ReadFile(reportFile)
	if err == nil {
		ended, err = report.Decode(string(message))
	}
	return spent, ended, err
}
