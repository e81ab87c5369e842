package process

import "testing"

func TestArgumentsOfALauncherStayText(t *testing.T) {
	got, err := batchLine(`C:\a b\npx.cmd`, []string{`x & del *`, `say "hi"`, `%PATH%`, `dir\`})
	const want = `cmd.exe /d /e:on /v:off /s /c ` +
		`""C:\a b\npx.cmd" "x & del *" "say ""hi""" "%%cd:~,%PATH%%cd:~,%" "dir\\""`
	if got != want || err != nil {
		t.Errorf("got  %s, %v\nwant %s", got, err, want)
	}
	if _, err := batchLine("a.cmd", []string{"one\ntwo"}); err == nil {
		t.Error("a line break would end the command")
	}
}
