package fleet

var ManyRows = &manyRows
