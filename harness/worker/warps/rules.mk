# The Oclgrind plugin. Its LLVM calls bind to whichever LLVM Oclgrind itself has loaded.
WARPS_OBJECTS := $(call objects,worker/warps) $(BUILD)/obj/harness/worker/warps/shim.o
all: $(HELPERS)/warps.so

$(WARPS_OBJECTS): override CFLAGS += -fPIC -fno-semantic-interposition

$(BUILD)/obj/%.o: %.cpp | libraries-present
	@mkdir -p $(@D)
	@echo "  CXX $<"
	@$(CXX) $(CPPFLAGS) $(filter-out -std=%,$(CFLAGS)) -fno-rtti -fno-sanitize=vptr -MMD -MP -c $< -o $@

$(HELPERS)/warps.so: $(WARPS_OBJECTS)
	@mkdir -p $(@D)
	@$(CXX) -shared $(LDFLAGS) $^ $(LDLIBS) -loclgrind -o $@
