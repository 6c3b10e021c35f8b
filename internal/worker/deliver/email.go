package deliver

import (
	"context"
	"fmt"
	"net/mail"
	"os"
	"slices"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/connector/smtp"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/internal/worker/runenv"
)

// emailDestination is one message, with the rows attached.
type emailDestination struct {
	job
	email *resolve.Email
}

// emailPayload is the message, and the server to which it goes.
type emailPayload struct {
	label   runenv.StoreLabel
	server  smtp.Config
	message smtp.Message
	// sent is the result once the server has taken it.
	sent  v1alpha1.RunResult
	notes []string
}

// check writes the attachment too, since its size may be what stops the message.
func (d emailDestination) check(ctx context.Context, rows chosenRows) (v1alpha1.RunResult, error) {
	p, err := d.compose(ctx, rows)
	if err == nil {
		defer os.Remove(p.message.LocalFile)
		err = p.label.On(smtp.Rehearse(ctx, p.server, p.message))
	}
	if err != nil {
		return v1alpha1.RunResult{Notes: p.notes}, err
	}
	return v1alpha1.RunResult{Written: p.sent.Written, Found: []string{"would mail " + describeEmail(d.email)}, Notes: p.notes}, nil
}

func (d emailDestination) encode(ctx context.Context, rows chosenRows) (payload, error) {
	return d.compose(ctx, rows)
}

func (emailDestination) find(context.Context, book.Entry) (finding, error) { return cannotTell, nil }

func (d emailDestination) compose(ctx context.Context, rows chosenRows) (emailPayload, error) {
	name, spec := d.plan.Destination()
	email, label := d.email, runenv.ConnectionLabel(name, spec)
	server, err := d.env.MailServer(spec, email.From)
	if err != nil {
		return emailPayload{}, label.On(err)
	}
	local, notes, err := encodeFile(ctx, d.job, rows, email.Attachment)
	if err != nil {
		return emailPayload{}, err
	}
	info, err := os.Stat(local)
	if err != nil {
		return emailPayload{}, err
	}
	return emailPayload{
		label: label, server: server, notes: notes,
		message: smtp.Message{
			Token: d.plan.Run.UID, Date: d.env.Now().In(d.resolved.Zone), From: email.From, To: email.To, CC: email.CC, BCC: email.BCC,
			Subject: email.Subject, Body: email.Body, HTML: email.HTML, LocalFile: local, FileName: email.Attachment.Name,
		},
		sent: v1alpha1.RunResult{
			Outcome: v1alpha1.OutcomeDelivered, RowsWritten: rows.count, BytesWritten: info.Size(),
			Written: []string{email.Attachment.Name}, Notes: []string{"mailed " + describeEmail(email)},
		},
	}, nil
}

func (p emailPayload) send(ctx context.Context, out *sending) (v1alpha1.RunResult, error) {
	defer os.Remove(p.message.LocalFile)
	if err := describeFile(out.entry, p.message.FileName, p.message.LocalFile); err != nil {
		return v1alpha1.RunResult{}, err
	}
	for _, recipient := range slices.Concat(p.message.To, p.message.CC, p.message.BCC) {
		out.entry.Recipients = append(out.entry.Recipients, recipient.Address)
	}
	p.message.Token, p.server.Gate = out.id, out.gate
	if err := smtp.Send(ctx, p.server, p.message); err != nil {
		return v1alpha1.RunResult{Notes: p.notes}, p.label.On(err)
	}
	return afterNotes(p.notes, p.sent), nil
}

// describeEmail returns `"Orders" to a@shop.example; cc b@shop.example`.
func describeEmail(email *resolve.Email) string {
	var groups []string
	add := func(kind string, recipients []*mail.Address) {
		var addresses []string
		for _, recipient := range recipients {
			addresses = append(addresses, recipient.Address)
		}
		if len(addresses) > 0 {
			groups = append(groups, kind+" "+strings.Join(addresses, ", "))
		}
	}
	add("to", email.To)
	add("cc", email.CC)
	add("bcc", email.BCC)
	return fmt.Sprintf("%q %s", email.Subject, strings.Join(groups, "; "))
}
