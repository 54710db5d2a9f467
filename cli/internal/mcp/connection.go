package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"git-mail/cli/internal/tool"
)

// How long a call may go on once the client's input has ended.
const (
	// workGrace lets a call finish, so that a client may send its calls and close its output at once.
	workGrace = 30 * time.Second
	// waitGrace is for a call that may be waiting for another agent.
	waitGrace = time.Second
)

// connection carries one JSON-RPC message a line. Unlike the SDK's own, it
// outlives a bad line, answers the calls that came just before the end of its
// input, and tells when an answer has been written.
type connection struct {
	lines  chan []byte
	closed chan struct{}
	close  func()

	writing sync.Mutex
	out     io.Writer

	mu      sync.Mutex
	pending map[jsonrpc.ID]*answer
}

// answer tracks the answer to one call, until it has been written.
type answer struct {
	// extra identifies the call to its handler.
	extra *sdk.RequestExtra
	grace time.Duration
	// done is closed when the answer has been written, or writing it has failed with err.
	done chan struct{}
	err  error
}

func newConnection(in io.Reader, out io.Writer) *connection {
	c := &connection{
		lines:   make(chan []byte),
		closed:  make(chan struct{}),
		out:     out,
		pending: map[jsonrpc.ID]*answer{},
	}
	c.close = sync.OnceFunc(func() { close(c.closed) })
	go c.scan(bufio.NewReader(in))
	return c
}

// scan passes on each line of the input. Of one that is too long, it keeps only the start.
func (c *connection) scan(in *bufio.Reader) {
	defer close(c.lines)
	var line []byte
	for {
		part, unfinished, err := in.ReadLine()
		if len(line) <= sdk.DefaultMaxLineLength {
			line = append(line, part...)
		}
		if unfinished {
			continue
		}
		select {
		case c.lines <- line:
		case <-c.closed:
			return
		}
		if err != nil {
			return
		}
		line = nil
	}
}

func (c *connection) Connect(context.Context) (sdk.Connection, error) { return c, nil }

func (c *connection) SessionID() string { return "" }

func (c *connection) Close() error {
	c.close()
	return nil
}

func (c *connection) Read(ctx context.Context) (jsonrpc.Message, error) {
	for {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-c.closed:
			return nil, io.EOF
		case line, more := <-c.lines:
			if !more {
				c.drain()
				return nil, io.EOF
			}
			message, err := c.accept(line)
			if message != nil || err != nil {
				return message, err
			}
		}
	}
}

// accept gives a line's message. If the line holds none, it tells the client why and gives nil.
func (c *connection) accept(line []byte) (jsonrpc.Message, error) {
	if len(line) > sdk.DefaultMaxLineLength {
		reason := fmt.Sprintf("the message is over %d MiB", sdk.DefaultMaxLineLength>>20)
		return nil, c.refuse(jsonrpc.CodeInvalidRequest, reason)
	}
	const byteOrderMark = "\ufeff"
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte(byteOrderMark)))
	if len(line) == 0 {
		return nil, nil
	}
	if !json.Valid(line) {
		return nil, c.refuse(jsonrpc.CodeParseError, "the line is not JSON")
	}
	if line[0] == '[' {
		return nil, c.refuse(jsonrpc.CodeInvalidRequest, "batches are not supported: send one message a line")
	}
	message, err := jsonrpc.DecodeMessage(line)
	if err != nil {
		return nil, c.refuse(jsonrpc.CodeInvalidRequest, "the line is not a JSON-RPC 2.0 message")
	}
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
		c.expectAnswer(request)
	}
	return message, nil
}

// expectAnswer notes that a call awaits its answer, and marks it so that [connection.answerTo] finds it.
func (c *connection) expectAnswer(request *jsonrpc.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending[request.ID] == nil {
		c.pending[request.ID] = &answer{extra: &sdk.RequestExtra{}, grace: graceOf(request), done: make(chan struct{})}
	}
	request.Extra = c.pending[request.ID].extra
}

func graceOf(request *jsonrpc.Request) time.Duration {
	var call struct{ Arguments json.RawMessage }
	_ = json.Unmarshal(request.Params, &call)
	if strings.HasPrefix(request.Method, "tools/") && !tool.Waits(call.Arguments) {
		return workGrace
	}
	return waitGrace
}

func (c *connection) refuse(code int, reason string) error {
	return c.writeLine(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`, code, reason))
}

func (c *connection) writeLine(line []byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	_, err := c.out.Write(append(line, '\n'))
	return err
}

func (c *connection) Write(_ context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err == nil {
		err = c.writeLine(line)
	}
	if response, ok := message.(*jsonrpc.Response); ok {
		c.mu.Lock()
		defer c.mu.Unlock()
		if a := c.pending[response.ID]; a != nil {
			a.err = err
			close(a.done)
			delete(c.pending, response.ID)
		}
	}
	return err
}

// awaited gives the answers that have yet to be written.
func (c *connection) awaited() (answers []*answer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, a := range c.pending {
		answers = append(answers, a)
	}
	return answers
}

// drain waits for each answer that has yet to be written, for as long as its grace lasts.
func (c *connection) drain() {
	ended := time.Now()
	for _, a := range c.awaited() {
		select {
		case <-a.done:
		case <-c.closed:
		case <-time.After(time.Until(ended.Add(a.grace))):
		}
	}
}

var errUnanswered = errors.New("the answer was not written")

// answerTo gives a function that waits until the answer to a running call has been written.
func (c *connection) answerTo(call *sdk.RequestExtra) func() error {
	for _, a := range c.awaited() {
		if a.extra == call {
			return func() error { return c.awaitWritten(a) }
		}
	}
	return func() error { return errUnanswered }
}

func (c *connection) awaitWritten(a *answer) error {
	select {
	case <-a.done:
	case <-c.closed:
	}
	// An answer that was written counts even if the connection has closed since.
	select {
	case <-a.done:
		return a.err
	default:
		return errUnanswered
	}
}
