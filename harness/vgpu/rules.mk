# Its loops over lanes must be vectorised, and must round as the kernel's own operations say.
$(call objects,vgpu): override CFLAGS += -fno-strict-aliasing -ffp-contract=off -fno-math-errno
$(addprefix $(BUILD)/obj/harness/vgpu/,lanes.o access.o): override CFLAGS += -O3 -fno-trapping-math
