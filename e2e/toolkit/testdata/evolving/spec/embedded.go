package spec

//gen:event grouped v1
type GroupedV1 struct {
	A    string `json:"a,omitempty"`
	B    *int8  `json:"b"`
	Tree TreeV1 `json:"tree"`
	*AuditV1
}

//gen:set level 3
type AuditV1 struct {
	By string `json:"by"`
}

type TreeV1 map[StateV0]*TreeV1

//gen:event grouped v2
type Grouped struct {
	*Pair
	Tree Tree `json:"tree"`
	*Trail
}

type Pair struct {
	A string `json:"a"`
	B int8   `json:"b"`
}

type Trail struct {
	By    string  `json:"by"`
	Why   *string `json:"why"`
	Level int8    `json:"level"`
}

type Tree map[string]*Tree

//gen:event timed v1
type TimedV1 struct {
	SpentV1
	Parts []SpentV1 `json:"parts"`
}

type SpentV1 struct {
	Seconds int8 `json:"seconds"`
}

func (old SpentV1) Upgrade(next *Spent) error {
	next.Millis = int64(old.Seconds) * 1000
	return nil
}

//gen:event timed v2
type Timed struct {
	Spent
	Parts []Spent `json:"parts"`
}

type Spent struct {
	Millis int64 `json:"millis"`
}

//gen:event swapped v1
type SwappedV1 struct {
	A bool `json:"a" to:"b"`
	B bool `json:"b" to:"a"`
}

//gen:event swapped v2
type Swapped struct {
	A bool  `json:"a"`
	B bool  `json:"b"`
	C *bool `json:"c" gen:"ignorable"`
}
