#!/bin/bash
# Installs the packages that clgrade needs, and says where and under which key its build is cached.
set -euo pipefail
cd "$GITHUB_ACTION_PATH/../../.."

if ! command -v apt-get >/dev/null; then
    echo "This runner has no apt-get, so clgrade's libraries must be installed already."
elif [[ $INPUT_COMMAND == publish || $INPUT_COMMAND == merge ]]; then
    make -s setup RUN_PACKAGES='gcc ca-certificates'
else
    make -s setup
fi

hash=$(find Makefile harness tasks reference kernels -type f -print0 | LC_ALL=C sort -z |
    xargs -0 sha256sum /etc/os-release | sha256sum)
{
    echo "key=clgrade-$(uname -m)-${hash::32}"
    echo "prefix=$RUNNER_TEMP/clgrade"
} >>"$GITHUB_OUTPUT"
