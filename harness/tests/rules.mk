# Every test_*.c is a cmocka program and every test_*.py a unittest module. `make test-NAME` runs one.
C_TESTS := $(patsubst harness/tests/test_%.c,test-%,$(wildcard harness/tests/test_*.c))
PYTHON_TESTS := $(patsubst harness/tests/test_%.py,test-%,$(wildcard harness/tests/test_*.py))
TEST_ENVIRONMENT = CLGRADE=$(abspath $(BUILD)/clgrade) XDG_CACHE_HOME=$(abspath $(BUILD)/test-cache) \
    harness/tests/on-pocl
# The system's, which sees the modules that apt installs.
PYTHON ?= /usr/bin/python3

.PHONY: test test-programs test-sanitized $(C_TESTS) $(PYTHON_TESTS)
test-programs: all $(C_TESTS:test-%=$(BUILD)/bin-test/%)
test: test-programs
	@$(MAKE) --no-print-directory -j1 $(C_TESTS) $(PYTHON_TESTS)

test-sanitized:
	@$(MAKE) BUILD=$(BUILD)/sanitized PYTHON_TESTS= CFLAGS='-O1 -g' \
	    EXTRA_FLAGS='-fsanitize=address,undefined -fno-sanitize-recover=all' test

$(BUILD)/bin-test/%: $(BUILD)/obj/harness/tests/test_%.o $(call objects,tests/support) $(ARCHIVE)
	@mkdir -p $(@D)
	@$(CC) $(LDFLAGS) $(filter %.o,$^) $(ARCHIVE) $(LDLIBS) -lcmocka -o $@

$(BUILD)/bin-test/nvidia_text: $(BUILD)/obj/harness/worker/ptx.o
$(BUILD)/bin-test/vgpu_language: LDLIBS += -lOpenCL

$(C_TESTS): test-%: $(BUILD)/bin-test/% all
	@$(TEST_ENVIRONMENT) $<

$(PYTHON_TESTS): test-%: harness/tests/test_%.py all
	@$(TEST_ENVIRONMENT) $(PYTHON) -B $<

# Takes minutes, so it is not part of `make test`.
.PHONY: long-slurm
long-slurm: all
	@$(TEST_ENVIRONMENT) $(PYTHON) -B harness/tests/long_slurm.py

.PHONY: long-limits-class
long-limits-class: test-programs
	@$(TEST_ENVIRONMENT) $(PYTHON) -B harness/tests/long_limits_class.py

.PHONY: long-limits-grading
long-limits-grading: all
	@$(TEST_ENVIRONMENT) $(PYTHON) -B harness/tests/long_limits_grading.py
	@$(TEST_ENVIRONMENT) $(PYTHON) -B harness/tests/long_limits_programs.py

.PHONY: long-generated
long-generated: $(BUILD)/bin-test/vgpu_generated
	@$< 2000 $(SEED)
