$(BUILD)/bin-test/write-views: $(call objects,tests/views) $(ARCHIVE)
	@mkdir -p $(@D)
	@$(CC) $(LDFLAGS) $^ $(LDLIBS) -o $@

test-programs test-gradebook test-similarity test-page: $(BUILD)/bin-test/write-views
