# What clgrade needs from Debian or Ubuntu. Only the setup targets install anything.
LIBRARIES := glib-2.0 libcjson libgit2 libseccomp libcurl libarchive libdw libxxhash OpenCL
RUN_PACKAGES := gcc libc6-dev pocl-opencl-icd ca-certificates tzdata \
    cmake make g++ ocl-icd-opencl-dev
BUILD_PACKAGES := pkg-config gettext libglib2.0-dev libcjson-dev libgit2-dev libseccomp-dev \
    libcurl4-openssl-dev libarchive-dev libcsv-dev libdw-dev libxxhash-dev
DIST_PACKAGES := dpkg-dev
# Ubuntu has Chromium only as a snap, which cannot read the tests' files.
BROWSER_PACKAGES := $(shell grep -qsx ID=debian /etc/os-release && echo chromium chromium-sandbox)
TEST_PACKAGES := procps cmark-gfm python3-yaml libcmocka-dev git python3 python3-jsonschema \
    openssl slurmctld slurmd slurm-client munge $(BROWSER_PACKAGES) $(DIST_PACKAGES)
LINT_PACKAGES := clang-format clang-tidy shellcheck flake8 eslint node-typescript libclblast-dev
BENCH_PACKAGES := jq libclblast-dev
FUZZ_PACKAGES := clang libclang-rt-dev

.PHONY: setup-run setup setup-test setup-lint setup-bench libraries-present
setup-run:
	@harness/install-packages $(RUN_PACKAGES)
setup:
	@harness/install-packages $(RUN_PACKAGES) $(BUILD_PACKAGES)
setup-test: setup
	@harness/install-packages $(TEST_PACKAGES)
setup-lint: setup-test
	@harness/install-packages $(LINT_PACKAGES)
setup-bench: setup-test
	@harness/install-packages $(BENCH_PACKAGES)

libraries-present:
	@missing=$$(for name in $(LIBRARIES); do \
	    pkg-config --exists $$name 2>/dev/null || printf ' %s' $$name; done; \
	    echo '#include <csv.h>' | $(CC) -E - >/dev/null 2>&1 || printf ' libcsv'); \
	test -z "$$missing" || { echo "Missing:$$missing. 'make setup' installs them." >&2; exit 1; }
