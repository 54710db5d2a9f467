package refs

// folderEntry is a name in a folder. Its inode is 0 where a listing does not tell it.
type folderEntry struct {
	name  string
	inode uint64
}
