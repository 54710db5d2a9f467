package presence

func isUnused(int) bool { return false }
