package refs

// bootID is the same in all containers on one running kernel, or "" if it is hidden.
func bootID() string {
	id, _ := readFile("/proc/sys/kernel/random/boot_id")
	return string(id)
}
