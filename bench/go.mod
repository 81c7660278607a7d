module github.com/runtally/runtally/bench

go 1.26.0

ignore node_modules

replace github.com/runtally/runtally => ../
