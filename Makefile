# build/ is laid out like an installed copy, so the program finds its files the same way in both.
VERSION := 0.2.0
PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g

include harness/packages.mk

override CPPFLAGS += -Iharness -Iharness/task -I$(BUILD)/generated -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120 \
    -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74 \
    $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES) 2>/dev/null))
override CFLAGS += -std=gnu17 -Wall -Wextra $(EXTRA_FLAGS)
override LDFLAGS += -Wl,--as-needed $(EXTRA_FLAGS)
LDLIBS = $(shell pkg-config --libs $(filter-out OpenCL,$(LIBRARIES)) 2>/dev/null) -lcsv -lm

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(1:%=harness/%/*.c)))
ARCHIVE := $(BUILD)/obj/libclgrade.a
HELPERS := $(BUILD)/lib/clgrade
DATA := $(BUILD)/share/clgrade
PUBLIC_HEADERS := harness/task/clgrade_task.h harness/job/clgrade_plan.h harness/task/clgrade_inputs.h \
	harness/task/clgrade_forms.h
DATA_LINKS := $(addprefix $(DATA)/,tasks reference kernels)

.PHONY: all clean
.SECONDARY:
.DEFAULT_GOAL := all
all: $(BUILD)/clgrade $(HELPERS)/clgrade-worker $(DATA_LINKS) $(DATA)/include

$(BUILD)/obj/%.o: %.c | libraries-present
	@mkdir -p $(@D)
	@echo "  CC  $<"
	@$(CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(ARCHIVE): $(call objects,base sandbox submission task course job vgpu estimate record device timing grade review fix report github \
    batch cluster authoring import)
	@rm -f $@
	@$(AR) rcsT $@ $^

$(BUILD)/bin/clgrade: $(call objects,cli) $(ARCHIVE)
	@mkdir -p $(@D)
	@$(CC) $(LDFLAGS) $^ $(LDLIBS) -o $@

$(BUILD)/clgrade: $(BUILD)/bin/clgrade
	ln -sf bin/clgrade $@

# POCL must find the worker's open, posix_spawn and rename, and a kernel the maths library: see
# slim*.c and record/copy.c.
WORKER_LIBS := -lOpenCL -Wl,--export-dynamic-symbol=open,--export-dynamic-symbol=posix_spawn \
    -Wl,--export-dynamic-symbol=rename -Wl,--no-as-needed -lm
$(HELPERS)/clgrade-worker: $(call objects,worker) $(BUILD)/obj/harness/worker/record/copy.o $(ARCHIVE)
	@mkdir -p $(@D)
	@$(CC) $(LDFLAGS) $^ $(LDLIBS) $(WORKER_LIBS) -o $@

$(DATA_LINKS):
	@mkdir -p $(@D)
	ln -sfnr $(@F) $@

$(DATA)/include: $(PUBLIC_HEADERS)
	@mkdir -p $@
	cp $^ $@ && touch $@

# Cached evidence is keyed by this hash of the code that produces it.
GRADING_SOURCES := $(sort $(shell find $(addprefix harness/,base sandbox submission task job vgpu estimate \
    record device worker timing grade) -type f))
$(BUILD)/generated/version.h: $(GRADING_SOURCES) Makefile
	@mkdir -p $(@D)
	@printf '#define CLGRADE_VERSION "%s"\n#define CLGRADE_BUILD "%.16s"\n' $(VERSION) \
	    "$$(cat $(GRADING_SOURCES) | sha256sum)" >$@
$(BUILD)/obj/harness/base/install.o: $(BUILD)/generated/version.h

clean:
	rm -rf $(BUILD)

# A folder with rules of its own keeps them beside its code.
include $(shell find harness -name rules.mk) .ci/lint.mk
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
