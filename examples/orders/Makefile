OUTPUTS := -spec ./spec -schema schema -ts web/generated -sql queries -docs docs
SQLC    := CGO_ENABLED=0 go tool -modfile=../../tools/go.mod sqlc

.PHONY: gen check

gen:
	go tool gen $(OUTPUTS)
	$(SQLC) generate

check:
	go tool gen check $(OUTPUTS) $(CHECK)
	$(SQLC) diff
