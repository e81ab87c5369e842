package results

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

// Limits and offsets count characters, not bytes.

// countChars counts the bytes that start a character, eight at a time.
// On a large result, utf8.RuneCount would be a good part of the call's whole cost.
func countChars(text []byte) int {
	const highBits = 0x8080808080808080
	count := len(text)
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		count -= bits.OnesCount64(word &^ (word << 1) & highBits) // the bytes of the form 10xxxxxx
	}
	for _, c := range text {
		if !utf8.RuneStart(c) {
			count--
		}
	}
	return count
}

func isOver(text []byte, limit int) bool { return len(text) > limit && countChars(text) > limit }

// firstChars returns the first n characters, or all if there are fewer.
func firstChars(text []byte, n int) []byte {
	for i, c := range text {
		if !utf8.RuneStart(c) {
			continue
		}
		if n <= 0 {
			return text[:i]
		}
		n--
	}
	return text
}

// lastChars returns the last n characters, or all if there are fewer.
func lastChars(text []byte, n int) []byte {
	start := len(text)
	for start > 0 && n > 0 {
		start--
		if utf8.RuneStart(text[start]) {
			n--
		}
	}
	return text[start:]
}

// firstLines returns at most n characters, up to a line's end if one is near.
func firstLines(text []byte, n int) []byte {
	head := firstChars(text, n)
	if len(head) == len(text) {
		return text
	}
	const near = 500
	if end := bytes.LastIndexByte(head, '\n') + 1; end > 0 && len(head)-end < min(near, len(head)/2) {
		return head[:end]
	}
	return head
}

// lastLines returns at most n characters, from a line's start if one is near.
func lastLines(text []byte, n int) (tail []byte, startsLine bool) {
	tail = lastChars(text, n)
	if start := bytes.IndexByte(tail, '\n') + 1; start > 0 && start < len(tail)*3/4 {
		return tail[start:], true
	}
	return tail, false
}

func countLines(text []byte) int {
	return bytes.Count(bytes.TrimSuffix(text, []byte("\n")), []byte("\n")) + 1
}
