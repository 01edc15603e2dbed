# `make fuzz` runs every target under libFuzzer, ASan and UBSan; `make fuzz-NAME` runs one.
FUZZ_SECONDS ?= 600
FUZZ_TARGETS := $(addprefix fuzz-,task course message recording compiler-log findings hunks source)
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_OBJECTS := $(BUILD)/obj/harness/tests/fuzz

$(BUILD)/bin-test/fuzz: $(FUZZ_OBJECTS)/targets.o

$(BUILD)/bin-test/libfuzzer: $(FUZZ_OBJECTS)/libfuzzer.o $(FUZZ_OBJECTS)/targets.o $(ARCHIVE) | \
    $(DATA_LINKS) $(DATA)/include
	@mkdir -p $(@D)
	@$(CC) $(LDFLAGS) -fsanitize=fuzzer $^ $(LDLIBS) -o $@

.PHONY: fuzz fuzzer $(FUZZ_TARGETS)
fuzz: $(FUZZ_TARGETS)
fuzzer:
	@harness/install-packages $(FUZZ_PACKAGES)
	@$(MAKE) BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='-O1 -g -w' $(FUZZ_BUILD)/bin-test/libfuzzer \
	    EXTRA_FLAGS='-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'

$(FUZZ_TARGETS): fuzz-%: fuzzer
	@mkdir -p $(FUZZ_BUILD)/corpus/$*
	FUZZ_TARGET=$* G_SLICE=always-malloc XDG_CACHE_HOME=$(abspath $(FUZZ_BUILD))/cache \
	    ASAN_OPTIONS=quarantine_size_mb=16 $(FUZZ_BUILD)/bin-test/libfuzzer -timeout=10 \
	    -max_total_time=$(FUZZ_SECONDS) -max_len=8192 -len_control=20 \
	    -artifact_prefix=$(FUZZ_BUILD)/$*- $(FUZZ_BUILD)/corpus/$*
