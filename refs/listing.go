package refs

import (
	"bytes"
	"context"
	"fmt"
	"strings"
)

const (
	// tracePrefix starts each line that GIT_TRACE_PACKET writes.
	tracePrefix = "packet:"
	// packetHeader is the number of digits that give a packet's length.
	packetHeader = 4
)

// List gives the remote's refs in the namespace. Their names are as the remote
// gave them, and may be of any form.
func (m *Remote) List(ctx context.Context) (map[string]ID, error) {
	if err := m.checkBare(ctx); err != nil {
		return nil, err
	}
	var err error
	listed := m.listFolder(ctx)
	if listed == nil {
		listed, err = m.listPrefix(ctx)
	}
	if err == nil && listed == nil {
		listed, err = m.listAll(ctx)
	}
	if err != nil {
		return nil, err
	}
	for _, id := range listed {
		if len(id) != m.repo.hashLength() {
			return nil, ErrObjectFormat
		}
	}
	return listed, nil
}

// listFolder puts the protocol's ls-refs command to a remote on this machine, at a fraction of the cost
// of a fetch. It gives nil if the remote is to be reached in another way, or fails: a fetch then says why.
func (m *Remote) listFolder(ctx context.Context) map[string]ID {
	if !m.isFolder() {
		return nil
	}
	packet := func(line string) string { return fmt.Sprintf("%04x%s\n", packetHeader+len(line)+1, line) }
	const separator, end = "0001", "0000"
	request := packet("command=ls-refs") + packet("object-format="+m.repo.where.ObjectFormat) +
		separator + packet("ref-prefix "+m.RefName("")) + end
	cmd := m.commandIn(ctx, m.folder, "upload-pack", "--stateless-rpc", "--strict", m.folder)
	cmd.Env = append(cmd.Env, "GIT_PROTOCOL=version=2")
	cmd.Stdin = strings.NewReader(request)
	out, err := Output(cmd)
	packets, isWhole := strings.CutSuffix(string(out), end)
	if err != nil || !isWhole {
		return nil
	}
	var answer strings.Builder
	for line := range strings.Lines(packets) {
		answer.WriteString(line[min(packetHeader, len(line)):])
	}
	return parseListing(answer.String(), " ", m.RefName(""))
}

// listPrefix asks the remote for the namespace alone, and gives nil if it cannot be asked so.
//
// Only a fetch tells the remote which refs it is after, and no fetch shows them without
// downloading their history. So this one is told to leave out all that it asks for, and
// the remote's answer is read from git's trace of the protocol.
func (m *Remote) listPrefix(ctx context.Context) (map[string]ID, error) {
	if m.lacksPrefixes {
		return nil, nil
	}
	args := append([]string{"fetch", "--dry-run", "--quiet", "--refmap="}, fetchAlone...)
	args = append(args, standIn, m.RefName("*")+":"+m.repo.RefName("*"), "^"+m.RefName("*"))
	cmd := m.command(ctx, []string{"fetch.bundleURI="}, args...)
	cmd.Env = append(cmd.Env, "GIT_TRACE_PACKET=2", "GIT_TRACE_BARE=1")
	var trace bytes.Buffer
	cmd.Stderr = &trace
	failure := cmd.Run()
	// Once the whole answer is in, it does not matter what git made of having nothing to fetch.
	if answer, isWhole := answerInTrace(trace.String()); isWhole {
		return parseListing(answer, " ", m.RefName("")), nil
	}
	if err := transportError(cmd, trace.Bytes(), failure); err != nil && !spokeWithoutPrefixes(trace.String()) {
		return nil, err
	}
	m.lacksPrefixes = true
	return nil, nil
}

// answerInTrace gives the lines with which the remote answered the protocol's ls-refs
// command, and reports whether the trace has the end of that answer.
func answerInTrace(trace string) (string, bool) {
	_, trace, _ = strings.Cut(trace, " fetch> command=ls-refs")
	var answer strings.Builder
	for line := range strings.Lines(trace) {
		packet, isTrace := strings.CutPrefix(line, tracePrefix)
		packet, isAnswer := strings.CutPrefix(strings.TrimSpace(packet), "fetch< ")
		if !isTrace || !isAnswer {
			continue
		}
		if packet == "0000" {
			return answer.String(), true
		}
		answer.WriteString(packet + "\n")
	}
	return "", false
}

// spokeWithoutPrefixes reports whether the remote answered, but in a version of the protocol before ls-refs.
func spokeWithoutPrefixes(trace string) bool {
	return strings.Contains(trace, "< 0000") && !strings.Contains(trace, "< version 2")
}

// listAll has the remote send all its refs, and picks out the namespace.
func (m *Remote) listAll(ctx context.Context) (map[string]ID, error) {
	quiet := *m
	quiet.Progress = nil
	out, err := quiet.run(m.command(ctx, nil, "ls-remote", "--refs", standIn, m.RefName("*")))
	return parseListing(string(out), "\t", m.RefName("")), err
}

// parseListing reads lines of an id, the separator and a ref. Attributes may follow, after the separator.
func parseListing(text, separator, prefix string) map[string]ID {
	listed := make(map[string]ID, strings.Count(text, "\n"))
	for line := range strings.SplitSeq(text, "\n") {
		id, rest, _ := strings.Cut(line, separator)
		ref, _, _ := strings.Cut(rest, separator)
		if name, ok := strings.CutPrefix(ref, prefix); ok && ID(id).Valid() {
			listed[name] = ID(id)
		}
	}
	return listed
}
