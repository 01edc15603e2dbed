FAST_CLOCK := $(BUILD)/bin-test/fast_clock.so

$(FAST_CLOCK): harness/tests/support/preload/fast_clock.c
	@mkdir -p $(@D)
	@$(CC) -O2 -Wall -Wextra -shared -fPIC $< -o $@

test-programs $(patsubst harness/tests/test_%.py,test-%,$(wildcard harness/tests/test_*.py)): \
    $(FAST_CLOCK)
