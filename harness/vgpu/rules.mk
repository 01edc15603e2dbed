# Its loops over lanes must be vectorised, and must round as the kernel's own operations say.
$(BUILD)/obj/harness/vgpu/%.o $(BUILD)/obj/pic/harness/vgpu/%.o: \
    override CFLAGS += -fno-strict-aliasing -ffp-contract=off -fno-math-errno
$(foreach copy,obj obj/pic,$(addprefix $(BUILD)/$(copy)/harness/vgpu/,lanes.o access.o words.o)): \
    override CFLAGS += -O3 -fno-trapping-math

# Our CUDA headers are built into the worker, so its sandbox needs to read no more files.
$(BUILD)/generated/cuda_headers.h: $(addprefix harness/vgpu/cuda_headers/,core.cuh maths.cuh warps.cuh \
    halves.cuh wmma.cuh)
	@mkdir -p $(@D)
	@cat $^ | sed 's/[\\"]/\\&/g; s/.*/"&\\n"/' >$@
$(BUILD)/obj/harness/vgpu/compile.o $(BUILD)/tidy/harness/vgpu/compile.c.ok: $(BUILD)/generated/cuda_headers.h
