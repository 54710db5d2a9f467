package refs

// graph gives, for each of some objects, the objects that it names.
type graph map[ID][]ID

func newGraph(objects []Object) graph {
	g := make(graph, len(objects))
	for _, object := range objects {
		g[object.ID] = object.links()
	}
	return g
}

// reach adds to reached all that start leads to, start included.
func (g graph) reach(start ID, reached map[ID]bool) {
	for queue := []ID{start}; len(queue) > 0; queue = queue[1:] {
		if id := queue[0]; !reached[id] {
			reached[id] = true
			queue = append(queue, g[id]...)
		}
	}
}

// replaces reports whether a move is seen to give up the ref's old value.
func (g graph) replaces(m move) bool {
	if m.Old == "" || m.New == "" {
		return m.New == ""
	}
	if _, known := g[m.New]; !known {
		return false
	}
	reached := map[ID]bool{}
	g.reach(m.New, reached)
	return !reached[m.Old]
}

// links lists the objects that o names.
func (o Object) links() []ID {
	if o.Kind == KindCommit {
		commit, _ := ParseCommit(o.Data)
		return append(commit.Parents, commit.Tree)
	}
	var ids []ID
	if o.Kind == KindTree {
		entries, _ := ParseTree(o)
		for _, entry := range entries {
			ids = append(ids, entry.ID)
		}
	}
	return ids
}
