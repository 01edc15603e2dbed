PRELOADS := $(addprefix $(BUILD)/bin-test/,fast_clock.so faults.so full_disk.so)

$(PRELOADS): $(BUILD)/bin-test/%.so: harness/tests/support/preload/%.c
	@mkdir -p $(@D)
	@$(CC) -D_GNU_SOURCE -O2 -Wall -Wextra -shared -fPIC $< -o $@

test-programs $(patsubst test_%.py,test-%,$(notdir $(wildcard harness/tests/*/test_*.py))): \
    $(PRELOADS)
