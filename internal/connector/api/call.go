package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector/api/answer"
	"daybook.dev/daybook/internal/connector/egress"
	"daybook.dev/daybook/internal/connector/httpclient"
	"daybook.dev/daybook/internal/fault"
)

// maxEmptyPages is how many in a row a call goes past, when the answers say that there is more.
const maxEmptyPages = 5

// caller follows one request's pages.
type caller struct {
	*Source
	number int
	label  string
	pager  *pager
	read   tally
	// first is the position of the first page. isGuess says that it is 0 because page 0 had records, and not by the spec.
	first   int64
	isGuess bool
	// ahead holds the next pages, if finding the first has already fetched them.
	ahead []*reply
	// main holds the page being loaded, zero page 0, and spare a page that is only probed.
	main, zero, spare *answer.Buffer
	unsettled         CrossCheck
	done              bool
}

func (s *Source) newCaller(request Request) (c *caller, err error) {
	c = &caller{Source: s, number: request.Number, label: request.Label, read: tally{digests: map[uint64]int{}, sums: map[string]float64{}}}
	dir := s.config.ScratchDir
	c.main, c.zero, c.spare = answer.NewBuffer(dir), answer.NewBuffer(dir), answer.NewBuffer(dir)
	if c.pager, err = newPager(s.client, c.pagination, request); err != nil {
		return nil, err
	}
	if c.first = c.pager.position; c.first > 1 && c.pagination.Type == v1alpha1.PaginationOffset {
		c.read.skipped = c.first
	} else if c.first > 1 {
		c.read.isPartial = true
	}
	return c, nil
}

func (c *caller) close() {
	c.main.Close()
	c.zero.Close()
	c.spare.Close()
	c.unsettled.Pages = c.unsettled.Pages || c.read.pages > 1
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.crossCheck.Add(c.unsettled)
}

func (c *caller) run(ctx context.Context, use func(Page) bool) error {
	if err := c.findStart(ctx); err != nil {
		return err
	}
	for ; !c.done; c.pager.number++ {
		r, err := c.next(ctx)
		if refusal, ok := errors.AsType[*answer.Complaint](err); ok && c.read.last != nil {
			return c.endWithComplaint(ctx, refusal, err)
		} else if err != nil {
			return err
		}
		isNew, err := c.advance(ctx, r)
		if err != nil {
			return fmt.Errorf("%s: %w", c.pager.name(), err)
		}
		if !isNew {
			continue
		}
		c.noteFields(r)
		page := Page{Name: c.pager.name(), Call: c.pager.call, Size: r.buffer.Size(), Records: r.Rows, CSV: c.config.Response.Format == v1alpha1.ResponseCSV}
		if page.Content, err = r.buffer.Records(); err != nil || !use(page) {
			return err
		}
	}
	return nil
}

func (c *caller) next(ctx context.Context) (r *reply, err error) {
	if len(c.ahead) > 0 {
		r, c.ahead = c.ahead[0], c.ahead[1:]
		return r, nil
	}
	w := answer.Options{Before: c.read.last}
	if w.Before == nil {
		w.Before = c.read.previous
	}
	if c.read.received < answer.SummedRecords {
		w.Sums = map[string]float64{}
	}
	return c.ask(ctx, c.pager.request, c.main, w)
}

// advance validates a page, and prepares the request for the next. isNew is false for a repeat of an earlier page.
func (c *caller) advance(ctx context.Context, r *reply) (isNew bool, err error) {
	switch {
	case c.pagination == nil:
		c.read.add(r.Findings, 1)
		c.done = true
		return true, c.checkOnlyPage(r.Hints)
	case isCounted(c.pagination):
		isNew, err = c.advanceByCount(ctx, r)
	default:
		isNew, err = c.advanceByLink(ctx, r)
	}
	// A Page or Offset call needs one more request than it has pages, to find the empty one.
	past := c.pager.number > maxPages || c.pager.number == maxPages && !isCounted(c.pagination)
	if err == nil && !c.done && past {
		err = fault.Permanentf("the call has more pages than the limit of 10,000: raise pagination.size, or ask for a shorter window")
	}
	return isNew, err
}

// advanceByCount advances a Page or Offset call.
func (c *caller) advanceByCount(ctx context.Context, r *reply) (isNew bool, err error) {
	if earlier := c.read.repeated(r.Findings, c.pagination.Type == v1alpha1.PaginationOffset); earlier > 0 {
		c.done = true
		return false, c.endWithRepeat(ctx, r.Findings, earlier)
	}
	if err := c.checkOffset(ctx, r); err != nil {
		return false, err
	}
	c.read.add(r.Findings, c.pager.number)
	isPage := c.pagination.Type == v1alpha1.PaginationPage
	if r.Received == 0 {
		missing := c.missingAfterEmpty(r.Hints)
		if c.done = missing == ""; !c.done && (!isPage || c.read.empties > maxEmptyPages) {
			return false, c.endsEarly("the page is empty", missing)
		}
	}
	switch {
	case isPage:
		c.pager.moveTo(c.pager.position + 1)
	case r.Flattened:
		return false, fault.Permanentf("response.records gathers from lists within a list, so it is unclear what the offset counts: " +
			"point it at the list that the server counts, and use response.explode for a list within")
	default:
		c.pager.moveTo(c.pager.position + int64(r.Received))
	}
	return true, nil
}

// advanceByLink advances a Cursor or NextLink call. A cursor may stay the same while the records change, as a scroll's does.
func (c *caller) advanceByLink(ctx context.Context, r *reply) (isNew bool, err error) {
	lead, err := c.pager.follow(r)
	if err != nil {
		return false, err
	}
	if earlier := c.read.repeated(r.Findings, false); earlier > 0 && lead.isSame {
		c.done = true
		return false, c.endWithRepeat(ctx, r.Findings, earlier)
	}
	c.read.add(r.Findings, c.pager.number)
	switch {
	case lead.isEnd:
		c.done = true
		return true, c.endWithoutNext(ctx, r)
	case lead.isSame && r.Received == 0:
		c.done = true
		if missing := c.missingAfterEmpty(r.Hints); missing != "" {
			return false, c.endsEarly("the page is empty and leads to itself", missing)
		}
	case lead.isSame && r.Hints.IsLast:
		c.done = true
	}
	return true, nil
}

// noteFields keeps what lets other calls tell a message from data.
func (c *caller) noteFields(r *reply) {
	switch {
	case r.Ambiguous == "" && r.Received > 0 && c.unsettled.Fields == nil:
		c.unsettled.Fields = r.Fields
	case r.Ambiguous != "" && c.pager.number == 1:
		message := fmt.Sprintf("%s%s: the answer has none of the fields of the other records, so it seems to be a message: %s; it holds: %s",
			c.label, c.pager.name(), answer.FixNoRecords, r.Ambiguous)
		c.unsettled.Lone = []AmbiguousAnswer{{Fields: r.Fields, Message: message, IsProse: r.IsProse, HasRows: r.Rows > 0}}
	}
}

// reply is an answer that was read. Its records are valid until its buffer is used again.
type reply struct {
	*answer.Findings
	from   *url.URL
	header http.Header
	buffer *answer.Buffer
}

// ask makes one request. Its error is an *answer.Complaint if the answer may mean that there is no such page.
func (c *caller) ask(ctx context.Context, request httpclient.Request, into *answer.Buffer, w answer.Options) (*reply, error) {
	r, status := &reply{buffer: into}, 0
	err := c.client.Do(ctx, request, func(response *httpclient.Response) error {
		r.from, r.header, status = response.URL, response.Header, response.Status
		return into.Fill(response.Body, response.ContentLength)
	})
	if err != nil {
		return nil, c.explain(err)
	}
	w.Call, w.Name = c.number, c.pager.name()
	r.Findings, err = c.reader.Read(ctx, into, status, r.header, w)
	return r, err
}

func (c *caller) explain(err error) error {
	if errors.Is(err, answer.ErrTooLarge) {
		return fault.Permanentf("%s: %w", c.pager.name(), err)
	}
	err = c.pager.locate(err)
	refusal, ok := errors.AsType[*httpclient.StatusError](err)
	if ok && isStatus(err, http.StatusBadRequest, http.StatusNotFound, http.StatusRequestedRangeNotSatisfiable, http.StatusUnprocessableEntity) {
		return answer.NewComplaint(err, refusal.Status, refusal.Body)
	}
	return err
}

// probe asks for a page that will not be loaded. It returns nil if the server refuses it, unless for the login.
func (c *caller) probe(ctx context.Context, request httpclient.Request, w answer.Options) (*reply, error) {
	r, err := c.ask(ctx, request, c.spare, w)
	_, byProxy := errors.AsType[egress.Refusal](err)
	if fault.IsPermanent(err) && !byProxy && !isStatus(err, http.StatusUnauthorized, http.StatusForbidden) {
		return nil, nil
	}
	return r, err
}

func isStatus(err error, statuses ...int) bool {
	return slices.Contains(statuses, httpclient.StatusOf(err))
}
