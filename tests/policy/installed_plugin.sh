#!/bin/sh
# Usage: installed_plugin.sh CMAKE SOURCE BUILD
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
"$1" --install "$3" --prefix "$work/prefix" >/dev/null
cp -R "$2/examples/plugin" source
"$1" -S source -B build -DCMAKE_PREFIX_PATH="$work/prefix"
"$1" --build build
prefix/bin/kernsel policies --plugin build | grep 'Example::FewRows.*FewRowsExample.*1\.2\.0'
