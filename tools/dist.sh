#!/bin/sh
# Builds an archive of runtally and gen for each platform, and their checksums.
# VERSION, PLATFORMS and DIST override the defaults.
set -eu
cd "$(dirname "$0")/.."
version=${VERSION:-$(git describe --tags --always --dirty)}
dist=${DIST:-dist}
mkdir -p "$dist"

for platform in ${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64}; do
	name="runtally_${version}_${platform%/*}_${platform#*/}"
	CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} \
		go build -trimpath -ldflags "-s -w -X main.version=$version" -o "$dist/$name/" ./cmd/runtally ./cmd/gen
	cp LICENSE README.md go/usage/price/bundled/LICENSE* "$dist/$name/"
	# Windows has had tar since version 10, so one format serves all.
	tar -C "$dist" -czf "$dist/$name.tar.gz" "$name"
	rm -r "${dist:?}/$name"
	echo "$dist/$name.tar.gz"
done
(cd "$dist" && shasum -a 256 "runtally_${version}"_*.tar.gz > checksums.txt)
