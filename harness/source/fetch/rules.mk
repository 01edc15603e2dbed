all: $(HELPERS)/clgrade-fetch
$(HELPERS)/clgrade-fetch: $(call objects,source/fetch) $(ARCHIVE)
	@mkdir -p $(@D)
	@$(CC) $(LDFLAGS) $^ $(LDLIBS) -o $@
