#include "base/error.h"

#include <errno.h>

GQuark error_domain(void)
{
    return g_quark_from_static_string("clgrade-error");
}

bool error_set(GError **error, ErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(CLGRADE_ERROR, code, format, arguments));
    va_end(arguments);
    return false;
}

bool error_from_errno(GError **error, const char *format, ...)
{
    const char *cause = g_strerror(errno);
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *action = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return error_set(error, ERROR_MACHINE, "%s: %s", action, cause);
}

bool error_prefix(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *prefix = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_prefix_error_literal(error, prefix);
    return false;
}

bool error_is(const GError *error, ErrorCode code)
{
    return g_error_matches(error, CLGRADE_ERROR, code);
}
