# `make lint`. Each file's clang-tidy run leaves a stamp, so only changed files are checked again.
SOURCE_FOLDERS := harness reference kernels tasks
C_FILES := $(shell find $(SOURCE_FOLDERS) -name '*.[ch]' -o -name '*.cpp')
# Starters are unfinished on purpose, and examples are often wrong on purpose.
# The benchmark's launch files compile only with the macros of a row of measured.tsv.
TIDIED := $(filter-out harness/bench/estimates/%.launch.c, \
    $(filter %.c %.cpp,$(filter harness/% reference/%,$(C_FILES))))
# The analyser's default budget for a function would take a quarter of CI's time.
TIDY_FLAGS := -Iharness/job -Iharness/tests/import/course/libs \
    -Xclang -analyzer-config -Xclang max-nodes=25000
SHELL_SCRIPTS = $(shell grep -rlE '^\#!.*\b(ba)?sh$$' .ci .github harness) \
    $(wildcard harness/*/*.bash)

.PHONY: lint lint-format lint-tidy lint-scripts lint-includes
lint: lint-format lint-includes lint-scripts lint-js lint-workflows lint-tidy

lint-format:
	clang-format --dry-run --Werror $(C_FILES)

lint-includes:
	.ci/check-includes

lint-scripts:
	shellcheck $(SHELL_SCRIPTS)
	flake8 --max-line-length 100 harness

lint-tidy: $(TIDIED:%=$(BUILD)/tidy/%.ok)
$(BUILD)/tidy/%.ok: % .clang-tidy | $(BUILD)/generated/version.h
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(CPPFLAGS) $(TIDY_FLAGS) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@mv $@.log $@
