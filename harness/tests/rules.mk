# Every FOLDER/test_*.c is a cmocka program and every FOLDER/test_*.py a unittest module.
# `make test-NAME` runs one, so no two have the same name.
test_targets = $(patsubst test_%.$(1),test-%,$(notdir $(wildcard harness/tests/*/test_*.$(1))))
test_file = $(wildcard harness/tests/*/test_$(1))
C_TESTS := $(call test_targets,c)
PYTHON_TESTS := $(call test_targets,py)
# Those that feed clgrade's own process the most outside data. The others would take CI too long.
SANITIZED_PYTHON_TESTS := $(addprefix test-,batch_course batch_history batch_sources shards \
    batch_term released_files which_file gradebook similarity publish)
TEST_ENVIRONMENT = CLGRADE=$(abspath $(BUILD)/clgrade) XDG_CACHE_HOME=$(abspath $(BUILD)/test-cache) \
    PYTHONPATH=$(abspath harness/tests) harness/tests/on-pocl
# The system's, which sees the modules that apt installs.
PYTHON ?= /usr/bin/python3

.PHONY: test test-programs test-sanitized $(C_TESTS) $(PYTHON_TESTS)
test-programs: all $(C_TESTS:test-%=$(BUILD)/bin-test/%)
test: test-programs
	@$(MAKE) --no-print-directory --output-sync=target $(C_TESTS) $(PYTHON_TESTS)

test-sanitized:
	@$(MAKE) BUILD=$(BUILD)/sanitized PYTHON_TESTS='$(SANITIZED_PYTHON_TESTS)' CFLAGS='-O1 -g' \
	    EXTRA_FLAGS='-fsanitize=address,undefined -fno-sanitize-recover=all' test

$(foreach name,$(C_TESTS:test-%=%),$(eval $(BUILD)/bin-test/$(name): \
    $(patsubst %.c,$(BUILD)/obj/%.o,$(call test_file,$(name).c))))
$(C_TESTS:test-%=$(BUILD)/bin-test/%): $(call objects,tests/support) $(ARCHIVE)
	@mkdir -p $(@D)
	@$(CC) $(LDFLAGS) $(filter %.o,$^) $(ARCHIVE) $(LDLIBS) -lcmocka -o $@

$(BUILD)/bin-test/nvidia_text: $(BUILD)/obj/harness/worker/ptx.o
$(BUILD)/bin-test/vgpu_language $(BUILD)/bin-test/standin_opencl: LDLIBS += -lOpenCL

$(C_TESTS): test-%: $(BUILD)/bin-test/% all
	@$(TEST_ENVIRONMENT) $<

$(PYTHON_TESTS): test-%: all
	@$(TEST_ENVIRONMENT) $(PYTHON) -B $(call test_file,$*.py)

# Takes minutes, so it is not part of `make test`.
.PHONY: long-slurm
long-slurm: all
	@$(TEST_ENVIRONMENT) $(PYTHON) -B harness/tests/cluster/long_slurm.py

.PHONY: long-limits-class
long-limits-class: test-programs
	@$(TEST_ENVIRONMENT) $(PYTHON) -B harness/tests/batch/long_limits_class.py

.PHONY: long-limits-grading
long-limits-grading: all
	@$(TEST_ENVIRONMENT) $(PYTHON) -B harness/tests/grade/long_limits_grading.py
	@$(TEST_ENVIRONMENT) $(PYTHON) -B harness/tests/record/long_limits_programs.py

.PHONY: long-generated
long-generated: $(BUILD)/bin-test/vgpu_generated
	@$< 2000 $(SEED)
