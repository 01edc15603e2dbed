#include "worker/ptx.h"

#include "base/text.h"

char *ptx_mend(const char *ptx)
{
    static const char description[] = "\\.metadata \\d+ \\{\\s*\"cl_kernel_arg_"
                                      "(\\w+\"\\s*|info\",\\s*\"[^\"]*\",\\s*\\.b32 0,[^}]*)\\}";
    return text_has_match(ptx, description) ? text_replace(ptx, description, "") : NULL;
}
