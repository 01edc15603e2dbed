/* The libFuzzer program. $FUZZ_TARGET names the target, and the last argument is its corpus. */
#include <stdint.h>

#include "base/file.h"
#include "tests/fuzz/targets.h"

static const FuzzTarget *target = fuzz_targets;

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    while (target->name && g_strcmp0(target->name, g_getenv("FUZZ_TARGET")) != 0)
        target++;
    g_assert(target->name);
    g_autoptr(GBytes) seed = fuzz_seed(target);
    g_autofree char *path = g_build_filename((*argv)[*argc - 1], "seed", NULL);
    file_write(path, g_bytes_get_data(seed, NULL), g_bytes_get_size(seed), NULL);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) input = g_bytes_new_static(data, size);
    target->run(input);
    return 0;
}
