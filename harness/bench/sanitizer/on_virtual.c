/* Runs each kernel of a file as on_gpu.cu does, and prints its name, a checksum of its output, and
 * the first fault that the virtual GPU finds. */
#include "task/region.h"
#include "tests/support/virtual.h"

enum {
    BLOCK = 64,
    ITEMS = 4 * BLOCK,
};

static void run_kernel(Vgpu *vgpu, const char *kernel)
{
    static const char *const kinds[FINDING_KINDS] = {
        [FINDING_BARRIER] = "barrier-divergence",
        [FINDING_OUT_OF_BOUNDS] = "out-of-bounds",
        [FINDING_MISALIGNED] = "misaligned",
        [FINDING_INPUT_WRITTEN] = "changed-input",
        [FINDING_RACE] = "data-race",
        [FINDING_UNSET] = "uninitialised",
    };
    guint32 in[ITEMS], out[ITEMS], sum = 0;
    for (guint i = 0; i < ITEMS; i++)
        in[i] = i * i % 251;
    g_auto(VgpuOutcome) outcome =
        virtual_run(vgpu, &(VirtualLaunch){kernel, CLG_RANGE(ITEMS), CLG_RANGE(BLOCK), in, out,
                                           ITEMS, ITEMS, 0});
    for (guint i = 0; i < ITEMS; i++)
        sum = sum * 31 + (out[i] == REGION_POISON ? 0 : out[i]);
    const Finding *first = (const Finding *)outcome.findings->data;
    printf("%s %08x %s\n", kernel, sum, outcome.findings->len ? kinds[first->kind] : "-");
}

int main(int count, char **arguments)
{
    g_autofree char *source = NULL;
    g_auto(GStrv) kernels = NULL;
    assert_true(count == 2 && g_file_get_contents(arguments[1], &source, NULL, NULL));
    Vgpu *vgpu = virtual_compile(source, VIRTUAL_CUDA, &kernels);
    for (char **kernel = kernels; *kernel; kernel++)
        run_kernel(vgpu, *kernel);
    return 0;
}
