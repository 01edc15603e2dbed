#!/bin/bash
# Installs clgrade in $PREFIX, and lists there the packages that it needs in order to start.
set -euo pipefail
cd "$GITHUB_ACTION_PATH/../../.."

if ! command -v apt-get >/dev/null; then
    echo "This runner has no apt-get, so clgrade's packages must be installed already."
    exec make -s -j"$(nproc)" install
fi
[[ ${RUNNER_ENVIRONMENT:-} != github-hosted ]] || export DISCARDED_MACHINE=true
make -s setup
make -s -j"$(nproc)" install

# dpkg knows a library by its path either with /usr or without. The OpenCL loader may be a vendor's.
mapfile -t libraries < <(ldd "$PREFIX"/bin/clgrade "$PREFIX"/lib/clgrade/clgrade-* |
    sed -En '/libOpenCL/d; s|.* => (/usr)?(/[^ ]+) .*|*\2|p' | sort -u)
{
    dpkg-query --search "${libraries[@]}" 2>/dev/null || true
    printf '%s\n' ca-certificates tzdata
} | grep -v '^diversion ' | cut -d: -f1 | sort -u >"$PREFIX/packages"
