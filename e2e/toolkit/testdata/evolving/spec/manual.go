package spec

import (
	"errors"
	"strings"
)

//gen:event person v1
type PersonV1 struct {
	Name string `json:"name"`
	Age  uint8  `json:"age"`
}

func (old *PersonV1) Upgrade(next *PersonV2) error {
	if old.Name == "" {
		return errors.New("a person needs a name")
	}
	next.First, next.Last, _ = strings.Cut(old.Name, " ")
	return nil
}

//gen:event person v2
type PersonV2 struct {
	First string `json:"first"`
	Last  string `json:"last"`
	Age   uint8  `json:"age"`
}

//gen:event person v3
type Person struct {
	First    string  `json:"first"`
	Last     string  `json:"last"`
	Age      uint8   `json:"age"`
	Nickname *string `json:"nickname" gen:"ignorable"`
}
