// Package jsonwatch picks named values out of a JSON object as its bytes go by.
//
// JSON libraries pull from a reader and hold each token whole. A response that
// belongs to someone else arrives as pushed fragments, and one of its strings
// can be an image of many megabytes, so this scanner is fed, and keeps only
// short values at the paths it was asked to watch.
package jsonwatch

import "strings"

// Paths maps the position of a value to the function that receives it. A path
// is keys joined by dots, with [] for every element of an array:
// "choices[].delta.content". An object or array is received when it closes,
// after whatever is inside it.
type Paths[T any] map[string]func(*T, Value)

// A Tree is Paths arranged for scanning. It is safe for parallel use.
type Tree[T any] struct {
	receive func(*T, Value)
	members []member[T]
	element *Tree[T]
}

type member[T any] struct {
	key  string
	tree *Tree[T]
}

// Compile arranges paths into a Tree.
func Compile[T any](paths Paths[T]) *Tree[T] {
	root := new(Tree[T])
	for path, receive := range paths {
		node := root
		for step := range strings.SplitSeq(path, ".") {
			key, isArray := strings.CutSuffix(step, "[]")
			next := node.member([]byte(key))
			if next == nil {
				next = new(Tree[T])
				node.members = append(node.members, member[T]{key, next})
			}
			node = next
			if isArray {
				if node.element == nil {
					node.element = new(Tree[T])
				}
				node = node.element
			}
		}
		node.receive = receive
	}
	return root
}

func (t *Tree[T]) member(key []byte) *Tree[T] {
	for i := range t.members {
		if t.members[i].key == string(key) {
			return t.members[i].tree
		}
	}
	return nil
}
