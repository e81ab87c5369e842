package demo

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

type replaceArgs struct {
	Text  string `json:"text"`
	Edits []struct {
		OldText string `json:"oldText" jsonschema_description:"Must match exactly."`
		NewText string `json:"newText"`
	} `json:"edits" jsonschema:"minItems=1"`
	Scope string `json:"scope,omitempty" jsonschema:"enum=first,enum=all,default=all"`
}

func replaceText(a replaceArgs) (string, error) {
	times := -1
	if a.Scope == "first" {
		times = 1
	}
	for _, edit := range a.Edits {
		if edit.OldText == "" || !strings.Contains(a.Text, edit.OldText) {
			return "", fmt.Errorf("%q is not in the text", edit.OldText)
		}
		a.Text = strings.Replace(a.Text, edit.OldText, edit.NewText, times)
	}
	return a.Text, nil
}

type countArgs struct {
	Text string `json:"text"`
}

func countWords(a countArgs) (string, error) {
	return strconv.Itoa(len(strings.Fields(a.Text))), nil
}

type dateArgs struct {
	Date string `json:"date" jsonschema:"format=date"`
	Days int    `json:"days" jsonschema_description:"Negative for an earlier date."`
}

func addDays(a dateArgs) (string, error) {
	date, err := time.Parse(time.DateOnly, a.Date)
	return date.AddDate(0, 0, a.Days).Format("Monday 2006-01-02"), err
}
