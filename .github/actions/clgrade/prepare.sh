#!/bin/bash
# Says where and under which key clgrade's build is cached.
set -euo pipefail
cd "$GITHUB_ACTION_PATH/../../.."

hash=$(find Makefile .github/actions harness tasks reference kernels -type f -print0 |
    LC_ALL=C sort -z | xargs -0 sha256sum /etc/os-release | sha256sum)
{
    echo "key=clgrade-$(uname -m)-${hash::32}"
    echo "prefix=$RUNNER_TEMP/clgrade"
} >>"$GITHUB_OUTPUT"
