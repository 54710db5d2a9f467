package hook

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"

	"git-mail/gitmail/session"
)

// transcriptTail is how much of a transcript's end is searched.
const transcriptTail = 256 << 10

// contextPercent gives how full Codex's context is, or nil. Codex calls the
// format of its transcript unstable, so anything unexpected is passed over.
func (e *event) contextPercent() *float64 {
	if e.harness != session.Codex {
		return nil
	}
	for _, line := range slices.Backward(bytes.Split(tail(e.Transcript), []byte("\n"))) {
		var entry struct {
			Payload struct {
				Info struct {
					Last struct {
						Tokens float64 `json:"total_tokens"`
					} `json:"last_token_usage"`
					Window float64 `json:"model_context_window"`
				}
			}
		}
		if !bytes.Contains(line, []byte(`"token_count"`)) || json.Unmarshal(line, &entry) != nil {
			continue
		}
		if info := entry.Payload.Info; info.Window > 0 {
			return new(min(max(100*info.Last.Tokens/info.Window, 0), 100))
		}
	}
	return nil
}

func tail(path string) []byte {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	data := make([]byte, min(info.Size(), transcriptTail))
	n, _ := file.ReadAt(data, info.Size()-int64(len(data)))
	return data[:n]
}
