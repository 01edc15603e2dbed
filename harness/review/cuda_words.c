#include "review/cuda_words.h"

#include <string.h>

#include "base/language.h"

/* Each line has OpenCL's phrase and CUDA's, and the earlier lines go first. */
static const char code_phrases[] =
    "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)=__syncthreads()\n"
    "barrier(CLK_LOCAL_MEM_FENCE)=__syncthreads()\n"
    "barrier(CLK_GLOBAL_MEM_FENCE)=__syncthreads()\n"
    "mem_fence(CLK_GLOBAL_MEM_FENCE)=__threadfence()\n"
    "`get_global_id(0)`=`blockIdx.x * blockDim.x + threadIdx.x`\n"
    "`get_global_id(1)`=`blockIdx.y * blockDim.y + threadIdx.y`\n"
    "`atomic_add`=`atomicAdd`\n"
    "`native_`=`__`\n"
    "`__local`=`__shared__`\n"
    "__global const =const \n"
    "__global float=float\n"
    "__global int=int\n"
    "__global uint=unsigned\n"
    "__global void *=void *\n"
    "__kernel=__global__";

static const char prose_phrases[] =
    /* A translation lists its own phrases, as many as its grammar needs. */
    N_(" Use `vloadN` and `vstoreN` for such addresses.= Read or write such elements one by one.\n"
       "do not return before it, and keep=keep\n"
       "work-items of a sub-group=threads of the warp, or of the mask if there is one,\n"
       "Work-item=Thread\n"
       "work-item=thread\n"
       "Work-group=Block\n"
       "work-group=block\n"
       " group= block\n"
       "Local memory=Shared memory\n"
       "local memory=shared memory\n"
       "private =per-thread \n"
       "in dimension 0=along `threadIdx.x`\n"
       "the shared cache=the L2 cache\n"
       "OpenCL C=CUDA");

static void replace_phrases(GString *text, const char *phrases)
{
    g_auto(GStrv) lines = g_strsplit(phrases, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) pair = g_strsplit(*line, "=", 2);
        if (g_strv_length(pair) == 2)
            g_string_replace(text, pair[0], pair[1], 0);
    }
}

char *cuda_words_apply(const char *message)
{
    GString *text = g_string_new(message);
    replace_phrases(text, code_phrases);
    replace_phrases(text, _(prose_phrases));
    return g_string_free(text, false);
}
