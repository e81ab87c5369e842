package form

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/summarize/schema"
)

// A choice is one value of an enum.
type choice struct {
	value json.RawMessage
	title string // or ""
	key   string // the number that picks it, or a bullet
}

func (c choice) String() string {
	if c.title == "" || c.title == rawjson.Bare(c.value) {
		return rawjson.Bare(c.value)
	}
	return c.title + " (" + rawjson.Bare(c.value) + ")"
}

// choicesOf reads MCP's three ways to write an enum: plain, with enumNames, and as a union of titled consts.
func choicesOf(node *schema.Node, enumNames []json.RawMessage) []choice {
	var choices []choice
	for _, variant := range node.Forms() {
		for i, value := range variant.Enum {
			c := choice{value: value}
			switch {
			case rawjson.KindOf(value) == "null":
				continue
			case i < len(enumNames):
				c.title = rawjson.Bare(enumNames[i])
			case variant != node && len(variant.Enum) == 1:
				c.title = variant.Title
			}
			choices = append(choices, c)
		}
	}
	number(choices)
	return choices
}

// number gives each choice a number, unless some value is one: typing 2 could then mean two things.
func number(choices []choice) {
	someAreNumbers := slices.ContainsFunc(choices, func(c choice) bool {
		_, err := strconv.Atoi(rawjson.Bare(c.value))
		return err == nil
	})
	for i := range choices {
		choices[i].key = strconv.Itoa(i + 1)
		if someAreNumbers {
			choices[i].key = "•"
		}
	}
}

// pick finds a choice by its value, its number or its title. Case counts only where it tells two values apart.
func pick(typed string, choices []choice) (json.RawMessage, error) {
	for _, matches := range []func(choice) bool{
		func(c choice) bool { return typed == rawjson.Bare(c.value) },
		func(c choice) bool { return typed == c.key },
		func(c choice) bool { return strings.EqualFold(typed, rawjson.Bare(c.value)) },
		func(c choice) bool { return c.title != "" && strings.EqualFold(typed, c.title) },
	} {
		if i := slices.IndexFunc(choices, matches); i >= 0 {
			return choices[i].value, nil
		}
	}
	return nil, fmt.Errorf("%q is none of the choices", typed)
}
