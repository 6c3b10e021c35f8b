package resolve

import (
	"errors"
	"fmt"
	"html"
	"net/mail"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/write/format"
	"daybook.dev/daybook/internal/lazy"
	"daybook.dev/daybook/internal/placeholders"
	"daybook.dev/daybook/internal/plan/connections"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/valid"
)

var (
	emailPath    = specPath.Child("email")
	toColumnPath = emailPath.Child("toColumn")
)

// maxInCell is the most recipients that a cell may name.
const maxInCell = 100

// Email is the message that an Output sends.
type Email struct {
	// From is nil while the Connection does not exist.
	From        *mail.Address
	To, CC, BCC []*mail.Address
	Subject     string
	Body        string
	HTML        bool
	Attachment  Layout
	// isTemplate says that Body is from bodyTemplate.
	isTemplate bool
}

func (e Email) withValue(slot string, v Value) (_ *Email, err error) {
	e.Subject = strings.ReplaceAll(e.Subject, slot, v.Text)
	if e.isTemplate && e.HTML {
		e.Body = strings.ReplaceAll(e.Body, slot, html.EscapeString(v.Text))
	} else if e.isTemplate {
		e.Body = strings.ReplaceAll(e.Body, slot, v.Text)
	}
	e.Attachment, err = e.Attachment.withValue(slot, v)
	return &e, err
}

// inCell finds the addresses between commas or semicolons, which a name in quotes may hold too.
var inCell = lazy.Regexp(`(?:"(?:[^"\\]|\\.)*"|[^,;])+`)

// AddressesIn returns the recipients that a cell of toColumn names. allowed are the domains of the named Connection.
func AddressesIn(cell string, allowed []string, connection string) (addresses []*mail.Address, _ error) {
	if len(allowed) == 0 {
		return nil, fmt.Errorf("%s: Connection %q has no allowedDomains", toColumnPath, connection)
	}
	var f findings.List
	for _, text := range inCell().FindAllString(cell, -1) {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		if address := valid.Address(&f, toColumnPath, text); address != nil {
			CheckAllowed(&f, toColumnPath, address, allowed, connection)
			addresses = append(addresses, address)
		}
		if err := f.Result().Err(); err != nil {
			return nil, err
		}
	}
	switch {
	case len(addresses) == 0:
		return nil, errors.New(toColumnPath.String() + ": its rows have no address: fill the column")
	case len(addresses) > maxInCell:
		return nil, fmt.Errorf("%s: its rows have %d addresses, and the most is %d: use a mailing list", toColumnPath, len(addresses), maxInCell)
	}
	return addresses, nil
}

func emailDestination(output *v1alpha1.OutputSpec) Destination {
	spec, forEach := output.Email, output.ForEach
	prepare := func(r *resolver, on v1alpha1.ConnectionSpec) resolveStep {
		email := addressed(r.List, spec, on.SMTP)
		checkToColumn(r.List, output, on.SMTP)
		subject, name := r.parseLine(emailPath.Child("subject"), spec.Subject, forEach), r.parseLine(emailPath.Child("attachment"), spec.Attachment, forEach)
		body := r.parseBodyTemplate(spec, forEach)
		workbook := r.prepareWorkbook(emailPath, spec.XLSX, forEach)
		return func(values *placeholders.Values, into *Delivery) {
			subjects := r.resolve(subject, values, plainText)
			names := r.resolve(name, values, (*placeholders.Template).Name)
			if bodies := r.resolve(body, values, mailText(spec.HTML)); bodies != nil {
				email.Body, email.isTemplate = bodies[0], true
			}
			if names == nil {
				return
			}
			email.Attachment = layoutOf(r.List, layoutRequest{
				block: emailPath, spec: spec.FileLayout, encrypt: spec.Encrypt, template: name, name: names[0], escaping: format.EscapeAll,
				xlsx: workbook(values),
			})
			if subjects != nil {
				email.Subject, into.Email = subjects[0], email
			}
		}
	}
	templates := withWorkbook(spec.XLSX, spec.Subject, spec.Attachment)
	if spec.BodyTemplate != "" {
		templates = append(templates, spec.BodyTemplate)
	}
	return Destination{emailPath, spec.ConnectionRef.Name, connections.SendMail, templates, prepare}
}

// parseBodyTemplate returns no Template for a body that is sent as written.
func (r *resolver) parseBodyTemplate(spec *v1alpha1.EmailDestination, forEach string) templated {
	path := emailPath.Child("bodyTemplate")
	if spec.BodyTemplate != "" {
		if spec.Body != "" {
			r.Forbidden(path, "body is set too: keep one of them")
		}
		return r.parseLines(path, spec.BodyTemplate, forEach)
	}
	for _, found := range braced().FindAllStringSubmatch(spec.Body, -1) {
		if name := found[1]; name != "" && (name == forEach || r.Scope.Knows(name)) {
			r.Warn(emailPath.Child("body"), "{%s} is sent as written: to fill it in, use bodyTemplate", name)
			break
		}
	}
	return templated{}
}

func mailText(isHTML bool) resolution {
	if !isHTML {
		return plainText
	}
	return func(t *placeholders.Template, values *placeholders.Values, combination int) (string, error) {
		return t.Resolve(values, combination, placeholders.Destination{Value: html.EscapeString})
	}
}

// checkToColumn lets data choose recipients only where the Connection's owner has limited them. server may be nil.
func checkToColumn(f *findings.List, output *v1alpha1.OutputSpec, server *v1alpha1.SMTPConnection) {
	switch spec := output.Email; {
	case spec.ToColumn == "":
	case output.ForEach == "":
		f.Forbidden(toColumnPath, "it needs spec.forEach, which says whose rows go into one message: set that, if need be to this column")
	case isConstant(output, spec.ToColumn):
		f.Invalid(toColumnPath, spec.ToColumn, "set gives this column one value: write the address in to")
	case server != nil && len(server.AllowedDomains) == 0:
		f.Forbidden(toColumnPath, fmt.Sprintf("the data could send rows to anyone: set smtp.allowedDomains on Connection %q", spec.ConnectionRef.Name))
	}
}

// addressed returns the parts of a message that are not templates. server may be nil.
func addressed(f *findings.List, spec *v1alpha1.EmailDestination, server *v1alpha1.SMTPConnection) *Email {
	email := &Email{Body: spec.Body, HTML: spec.HTML}
	var allowed []string
	if server != nil {
		// A bad sender is a fault of the Connection, which Freeze reports.
		email.From, _ = valid.ParseAddress(server.From)
		allowed = server.AllowedDomains
	}
	recipients := func(name string, texts []string) (addresses []*mail.Address) {
		for i, text := range texts {
			path := emailPath.Child(name).Index(i)
			if address := valid.Address(f, path, text); address != nil {
				CheckAllowed(f, path, address, allowed, spec.ConnectionRef.Name)
				addresses = append(addresses, address)
			}
		}
		return addresses
	}
	email.To, email.CC, email.BCC = recipients("to", spec.To), recipients("cc", spec.CC), recipients("bcc", spec.BCC)
	if len(spec.To)+len(spec.CC)+len(spec.BCC) == 0 && spec.ToColumn == "" {
		f.Required(emailPath.Child("to"), "name at least one recipient in to, cc or bcc")
	}
	return email
}

// CheckAllowed refuses a recipient outside a Connection's allowedDomains.
func CheckAllowed(f *findings.List, path *field.Path, address *mail.Address, allowed []string, connection string) {
	mailbox, domain := valid.SplitAddress(address)
	isDomain := func(listed string) bool { return strings.EqualFold(strings.TrimSuffix(listed, "."), domain) }
	switch {
	case len(allowed) == 0:
	case !slices.ContainsFunc(allowed, isDomain):
		f.Invalid(path, address.Address, "Connection %q does not allow the domain %s: its allowedDomains are %s",
			connection, domain, placeholders.Shorten(strings.Join(allowed, ", "), findings.MaxLine))
	case strings.ContainsAny(mailbox, "@%!"):
		f.Invalid(path, address.Address, "Connection %q has allowedDomains, and a server may take %%, ! or a second @ for a route to another domain: "+
			"write a plain address", connection)
	}
}
