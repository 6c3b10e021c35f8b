#!/usr/bin/env bash
# Installs Azurite as hack/azurite pins it, a Node.js for it and a reader of its tables into .tools/azurite, unless they are there already.
# To change the version, edit package.json and run there: npm install --package-lock-only --omit-lockfile-registry-resolved
set -euo pipefail
cd "$(dirname "$0")/.."
hack/install-tools.sh hack/conda/interop/azurite.txt

prefix=$PWD/.tools/azurite
cmp -s hack/azurite/package-lock.json "$prefix/app/installed.json" && exit
echo "Installing Azurite into $prefix/app"
mkdir -p "$prefix/app"
cp hack/azurite/package.json hack/azurite/package-lock.json "$prefix/app"
cd "$prefix/app"
PATH=$prefix/bin:$PATH npm ci --ignore-scripts --no-audit --no-fund --no-update-notifier --loglevel=error
cp package-lock.json installed.json
