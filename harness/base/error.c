#include "base/error.h"

#include <errno.h>

#include "base/text.h"

G_DEFINE_QUARK(clgrade_error, clgrade_error)

bool error_set(GError **error, ErrorCode code, const char *format, ...)
{
    g_autofree char *message = TEXT_FROM_ARGUMENTS(format);
    g_set_error_literal(error, CLGRADE_ERROR, code, message);
    return false;
}

bool error_from_errno(GError **error, const char *format, ...)
{
    const char *cause = g_strerror(errno);
    g_autofree char *action = TEXT_FROM_ARGUMENTS(format);
    return error_set(error, ERROR_MACHINE, "%s: %s", action, cause);
}

bool error_prefix(GError **error, const char *format, ...)
{
    g_autofree char *prefix = TEXT_FROM_ARGUMENTS(format);
    g_prefix_error_literal(error, prefix);
    return false;
}

bool error_pass(GError **error, GError **cause)
{
    if (!*cause)
        return true;
    g_propagate_error(error, g_steal_pointer(cause));
    return false;
}

bool error_is(const GError *error, ErrorCode code)
{
    return g_error_matches(error, CLGRADE_ERROR, code);
}
