# The layer is loaded into students' programs, so it takes no sanitizer and no library but libc.
RECORD_LAYER := $(HELPERS)/libclgrade-record.so
all: $(RECORD_LAYER)

$(RECORD_LAYER): $(wildcard harness/worker/record/*.[ch]) harness/record/record.h
	@mkdir -p $(@D)
	@echo "  CC  $(@F)"
	@$(CC) $(CPPFLAGS) $(filter-out -fsanitize%,$(CFLAGS)) -shared -fPIC -fvisibility=hidden \
	    $(filter %.c,$^) -o $@
