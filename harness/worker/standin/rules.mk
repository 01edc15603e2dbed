# The stand-ins are loaded into students' programs, so they have their own copy of the virtual GPU,
# with no sanitizer and no symbol that could clash with a program's.
standin_objects = $(patsubst %.c,$(BUILD)/obj/pic/%.o,$(wildcard $(1:%=harness/%/*.c)))
STANDIN_ARCHIVE := $(BUILD)/obj/pic/libbackend.a
all: $(addprefix $(HELPERS)/,libclgrade-opencl.so libcuda.so nvcc nvcc_note.cuh)

$(BUILD)/obj/pic/%.o: %.c | libraries-present $(BUILD)/generated/cuda_headers.h \
    $(BUILD)/generated/version.h
	@mkdir -p $(@D)
	@echo "  CC  $< (shared)"
	@$(CC) $(CPPFLAGS) $(filter-out -fsanitize%,$(CFLAGS)) -fPIC -fvisibility=hidden \
	    -ffunction-sections -fdata-sections -MMD -MP -c $< -o $@

$(STANDIN_ARCHIVE): $(call standin_objects,base vgpu worker/standin) \
    $(addprefix $(BUILD)/obj/pic/harness/,sandbox/process.o submission/tokens.o submission/unit.o)
	@rm -f $@
	@$(AR) rcsT $@ $^

LINK_STANDIN = $(CC) $(filter-out -fsanitize%,$(LDFLAGS)) -shared -Wl,--gc-sections,--exclude-libs,ALL,-z,defs,-S $^ \
    $(shell pkg-config --libs glib-2.0) -lm -o $@
$(HELPERS)/libclgrade-opencl.so: $(call standin_objects,worker/standin/opencl) $(STANDIN_ARCHIVE)
	@mkdir -p $(@D)
	@$(LINK_STANDIN)

$(HELPERS)/libcuda.so: $(call standin_objects,worker/standin/cuda worker/record) $(STANDIN_ARCHIVE)
	@mkdir -p $(@D)
	@$(LINK_STANDIN) -Wl,-soname,libcuda.so.1

$(HELPERS)/nvcc $(HELPERS)/nvcc_note.cuh: $(HELPERS)/%: harness/worker/standin/cuda/%
	@mkdir -p $(@D)
	@cp $< $@
