package logs

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"hash/crc32"
	"io"
	"io/fs"
	"sync"

	"github.com/runtally/runtally/go/usage/store"
)

// markVersion starts the mark of a file. A mark of another version is ignored,
// which only costs reading the file again.
const markVersion = 1

// bookmark says where reading a file stopped. It is stored after the file's stamp.
type bookmark[P any] struct {
	// Offset is the start of the first line that was not taken, and Lines the
	// number of line breaks before it.
	Offset int64 `json:"offset"`
	Lines  int64 `json:"lines"`
	// Check is of the bytes just before Offset. It tells a file that has grown
	// from one that was written anew.
	Check uint32 `json:"check"`
	// Parser holds what later lines depend on, such as the model in use.
	Parser *P `json:"parser"`
}

// stamp changes whenever its file does.
func stamp(info fs.FileInfo) []byte {
	b := binary.AppendVarint([]byte{markVersion}, info.Size())
	return binary.AppendVarint(b, info.ModTime().UnixNano())
}

func encodeMark(info fs.FileInfo, place any) []byte {
	text, _ := json.Marshal(place) // plain data
	return append(stamp(info), text...)
}

// decodeMark reports whether it could read a mark, whatever its stamp, into place.
func decodeMark(mark []byte, place any) bool {
	rest, ok := bytes.CutPrefix(mark, []byte{markVersion})
	for range 2 {
		_, n := binary.Varint(rest)
		if !ok || n <= 0 {
			return false
		}
		rest = rest[n:]
	}
	return json.Unmarshal(rest, place) == nil
}

func checkBefore(file io.ReaderAt, offset int64) (uint32, error) {
	last := make([]byte, min(offset, 1024))
	_, err := file.ReadAt(last, offset-int64(len(last)))
	return crc32.ChecksumIEEE(last), err
}

// fileMark names the mark of a path without showing it. With the store's id in
// the hash, one table of hashed paths does not serve for two stores.
func (l *ledger) fileMark(path string) store.Mark {
	hash := sha256.Sum256([]byte(l.db.ID() + path))
	return store.Mark{Scope: l.scope("files"), Key: hex.EncodeToString(hash[:12])}
}

// changedFile is a log that is new, or differs from its mark.
type changedFile struct {
	logFile
	mark store.Mark
}

// findChanged lists the logs that have something new. Meanwhile it loads their marks.
func (l *ledger) findChanged(ctx context.Context, at *layout) (changed []changedFile, err error) {
	var marks map[string][]byte
	var loading sync.WaitGroup
	if !l.opts.Restore {
		loading.Go(func() { marks, err = l.db.Marks(ctx, l.scope("files")) })
	}
	files, findErr := at.find(l)
	if loading.Wait(); findErr != nil || err != nil {
		return nil, cmp.Or(findErr, err)
	}
	for _, file := range files {
		mark := l.fileMark(file.path)
		if mark.Value = marks[mark.Key]; !bytes.HasPrefix(mark.Value, stamp(file.info)) {
			changed = append(changed, changedFile{file, mark})
		}
	}
	return changed, nil
}
