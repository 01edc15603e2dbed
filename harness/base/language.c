#include "base/language.h"

#include "base/error.h"

bool language_select(const char *code, GError **error)
{
    return g_str_equal(code, language_current()) ||
           error_set(error, ERROR_USAGE, "unknown language \"%s\": use en", code);
}

const char *language_current(void)
{
    return "en";
}
