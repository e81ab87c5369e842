package results

import (
	"fmt"
	"strings"
	"testing"
)

func links(t testing.TB, n int) Result {
	blocks := make([]string, n)
	for i := range blocks {
		blocks[i] = fmt.Sprintf(`{"type":"resource_link","uri":"file:///%d","name":"n"}`, i)
	}
	return open(t, `{"content":[%s]}`, strings.Join(blocks, ","))
}

func imageBlock(size int) string {
	return `{"type":"image","mimeType":"image/png","data":"` + randomBase64(size) + `"}`
}

func TestAScreenshotArrivesUnderAnyLimit(t *testing.T) {
	screenshot := imageBlock(2 << 20)
	for _, text := range []string{"a page", logLines(1000)} {
		for _, limit := range []int{100, usualLimit} {
			r := open(t, `{"content":[{"type":"text","text":%q},%s]}`, text, screenshot)
			shaped := newShaper(t).Shape(t.Context(), r, "", limit)
			expect(t, string(shaped.Object().JSON()), screenshot, "!Left out")
		}
	}
}

func TestEveryKindOfBlockCountsAndPagesGiveThemAll(t *testing.T) {
	file := `{"type":"resource","resource":{"uri":"a:b","blob":"` + randomBase64(100_000) + `"}}`
	cases := map[string]Result{
		"resource links":        links(t, 3000),
		"image or audio blocks": open(t, `{"content":[%s%s]}`, strings.Repeat(imageBlock(8000)+",", 30), imageBlock(8)),
		"embedded files":        open(t, `{"content":[%s,%[1]s]}`, file),
		"1 image or audio":      open(t, `{"content":[%s]}`, imageBlock(6<<20)),
	}
	for noun, r := range cases {
		s := newShaper(t)
		page := s.Shape(t.Context(), r, "", usualLimit)
		expect(t, seen(page), "Left out for size", noun)
		if size := len(page.Object().JSON()); size > 80_000 {
			t.Errorf("%s: %d bytes", noun, size)
		}
		joined := Result{blocks: page.blocks}
		for len(page.Notes()) > 0 {
			page = read(t, s, nextQuery(t, page))
			joined.blocks = append(joined.blocks, page.blocks...)
		}
		if string(joined.Content().JSON()) != string(r.Content().JSON()) {
			t.Errorf("%s: %d blocks of %d", noun, len(joined.blocks), len(r.blocks))
		}
	}
}

func TestJoinedResourcesKeepTheirURIs(t *testing.T) {
	blocks := make([]string, 2000)
	for i := range blocks {
		blocks[i] = fmt.Sprintf(`{"type":"resource","resource":{"uri":"file:///a/long/path/%d","text":"%[1]d"}}`, i)
	}
	s := newShaper(t)
	preview := s.Shape(t.Context(), open(t, `{"content":[%s]}`, strings.Join(blocks, ",")), "", usualLimit)
	expect(t, seen(preview), "joins 2000 embedded resources", "Cut after")
	q := nextQuery(t, Text(preview.Notes()[0]))
	q.JQ = `.[].resource | select(.text == "77").uri`
	expect(t, seen(read(t, s, q)), "file:///a/long/path/77")
}

func TestStoredLinksAreSearchedAndFiltered(t *testing.T) {
	s := newShaper(t)
	id := nextQuery(t, s.Shape(t.Context(), links(t, 3000), "", usualLimit)).ID
	expect(t, seen(read(t, s, Query{ID: id, Grep: "/2718"})), `2719: {"type":"resource_link","uri":"file:///2718"`)
	expect(t, seen(read(t, s, Query{ID: id, JQ: ".[-1].uri"})), "file:///2999")
}
