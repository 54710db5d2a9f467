package gitmail

import (
	"crypto/rand"
	"errors"
	"os"
	"sync"
)

const (
	sealKeyFile = "seal.key"
	sealKeySize = 32
)

// sealKey is the secret that proves a message was written in this clone.
type sealKey struct {
	mu  sync.Mutex
	key []byte
}

// knownKey gives the key, or nil if there is none that can be read.
func (s *Store) knownKey() []byte {
	key, _ := s.readKey()
	return key
}

func (s *Store) readKey() ([]byte, error) {
	s.seal.mu.Lock()
	defer s.seal.mu.Unlock()
	if s.seal.key != nil {
		return s.seal.key, nil
	}
	key, err := os.ReadFile(s.repo.StatePath(sealKeyFile))
	if err == nil && len(key) != sealKeySize {
		err = os.ErrNotExist
	}
	if err != nil {
		return nil, err
	}
	s.seal.key = key
	return key, nil
}

// sealKey gives the key, making it if need be. The write lock keeps two writers
// from making one each.
func (c *change) sealKey() ([]byte, error) {
	key, err := c.store.readKey()
	if !errors.Is(err, os.ErrNotExist) {
		return key, err
	}
	key = make([]byte, sealKeySize)
	if _, err := rand.Read(key); err != nil {
		return nil, err
	}
	return key, c.store.repo.WriteSecret(c.store.repo.StatePath(sealKeyFile), key)
}
