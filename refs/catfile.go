package refs

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"
)

// catFileIdle is how long an unused git process stays. While it lives it holds
// packs open, so their space is not freed when a repack deletes them.
const catFileIdle = 2 * time.Second

// catFile reads objects through one `git cat-file`, started on first use.
type catFile struct {
	repo     *Repo
	withData bool

	mu   sync.Mutex
	cmd  *exec.Cmd
	in   io.WriteCloser
	out  *bufio.Reader
	idle *time.Timer
}

// fill completes the objects that git can read and leaves the rest as they are.
func (c *catFile) fill(ctx context.Context, objects []*Object) error {
	if len(objects) == 0 {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(objects) > 0 {
		fresh := c.cmd == nil
		if err := c.start(); err != nil {
			return err
		}
		done, err := c.exchange(ctx, objects)
		if err == nil {
			break
		}
		c.stop()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		// Git dies on some kinds of damage. An object that kills a new process is
		// passed over, provided that git works at all.
		if fresh && done == 0 {
			if _, err := Output(c.repo.Plumbing(ctx, "cat-file", "--batch-check")); err != nil {
				return err
			}
			done = 1
		}
		objects = objects[done:]
	}
	if c.idle == nil {
		c.idle = time.AfterFunc(catFileIdle, c.close)
	}
	c.idle.Reset(catFileIdle)
	return nil
}

func (c *catFile) start() error {
	if c.cmd != nil {
		return nil
	}
	mode := "--batch-check"
	if c.withData {
		mode = "--batch"
	}
	cmd := c.repo.Plumbing(context.Background(), "cat-file", mode)
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return gitError(cmd, nil, err)
	}
	c.cmd = cmd
	c.in = in
	c.out = bufio.NewReaderSize(out, 64<<10)
	return nil
}

// exchange asks for all the objects at once and gives the number answered.
func (c *catFile) exchange(ctx context.Context, objects []*Object) (int, error) {
	var request []byte
	for _, object := range objects {
		request = append(append(request, object.ID...), '\n')
	}
	in := c.in
	process := c.cmd.Process
	// A failed write shows below, as an answer that ends early.
	go func() { _, _ = in.Write(request) }()
	stopKilling := context.AfterFunc(ctx, func() { _ = process.Kill() })
	defer stopKilling()
	for i, object := range objects {
		if err := c.readAnswer(object); err != nil {
			return i, err
		}
	}
	return len(objects), nil
}

func (c *catFile) readAnswer(object *Object) error {
	line, err := c.out.ReadString('\n')
	if err != nil {
		return err
	}
	fields := strings.Fields(line)
	if len(fields) < 2 || ID(fields[0]) != object.ID {
		return fmt.Errorf("git cat-file answered %q for %s", line, object.ID)
	}
	if len(fields) == 2 {
		return nil
	}
	unsigned, err := strconv.ParseUint(fields[2], 10, 62)
	if err != nil {
		return err
	}
	size := int64(unsigned)
	if c.withData {
		data, err := readSized(c.out, size+1)
		if err != nil {
			return err
		}
		object.Data = data[:size]
	}
	object.Kind = Kind(fields[1])
	object.Size = size
	return nil
}

// maxObjectSize keeps a damaged size field from exhausting memory.
const maxObjectSize = 1 << 30

func readSized(r io.Reader, size int64) ([]byte, error) {
	if size < 0 || size > maxObjectSize {
		return nil, fmt.Errorf("an object claims to hold %d bytes", size)
	}
	data := make([]byte, size)
	_, err := io.ReadFull(r, data)
	return data, err
}

// stop does not wait: the process only reads, and nobody needs its exit.
func (c *catFile) stop() {
	if cmd := c.cmd; cmd != nil {
		_ = cmd.Process.Kill()
		go func() { _ = cmd.Wait() }()
		c.cmd = nil
	}
}

func (c *catFile) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stop()
}
