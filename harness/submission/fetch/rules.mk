all: $(HELPERS)/clgrade-fetch
$(HELPERS)/clgrade-fetch: $(call objects,submission/fetch) $(ARCHIVE)
	@mkdir -p $(@D)
	@$(CC) $(LDFLAGS) $^ $(LDLIBS) -o $@
