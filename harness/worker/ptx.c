#include "worker/ptx.h"

#include <glib.h>

char *ptx_mend(const char *ptx)
{
    g_autoptr(GRegex) description =
        g_regex_new("\\.metadata \\d+ \\{\\s*\"cl_kernel_arg_"
                    "(\\w+\"\\s*|info\",\\s*\"[^\"]*\",\\s*\\.b32 0,[^}]*)\\}",
                    G_REGEX_RAW, 0, NULL);
    return g_regex_match(description, ptx, 0, NULL)
               ? g_regex_replace_literal(description, ptx, -1, 0, "", 0, NULL)
               : NULL;
}
