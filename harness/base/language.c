#include "base/language.h"

#include <locale.h>

#include "base/error.h"
#include "base/install.h"

#define DOMAIN "clgrade"

/* gettext ignores LANGUAGE in the C locale and, since glibc 2.39, in any named "C.*". This name
 * is neither, yet it loads C.UTF-8, which every machine has, since an unknown territory is
 * dropped. So no locale need be installed. */
#define TRANSLATING_LOCALE "C_XX.UTF-8"

static const char *current = "en";

/* The catalogue's folder has a name of our own, so that only our messages are
 * translated, and not those of libraries and child processes. */
static bool load_catalogue(const char *code, GError **error)
{
    const char *folder = install_data_path("locale");
    g_autofree char *name = g_strconcat(DOMAIN "-", code, NULL);
    g_setenv("LANGUAGE", name, true);
    if (!setlocale(LC_MESSAGES, TRANSLATING_LOCALE))
        return error_set(error, ERROR_MACHINE, "cannot translate: the C.UTF-8 locale is missing");
    bindtextdomain(DOMAIN, folder);
    bind_textdomain_codeset(DOMAIN, "UTF-8");
    textdomain(DOMAIN);
    const char *header = "";
    return *gettext(header) ||
           error_set(error, ERROR_MACHINE, "cannot translate: %s/%s is missing", folder, name);
}

bool language_select(const char *code, GError **error)
{
    if (g_str_equal(code, current))
        return true;
    if (g_str_equal(code, "en"))
        setlocale(LC_MESSAGES, "C");
    else if (!g_str_equal(code, "ru"))
        return error_set(error, ERROR_USAGE, "unknown language \"%s\": use en or ru", code);
    else if (!load_catalogue(code, error))
        return false;
    current = g_intern_string(code);
    return true;
}

const char *language_current(void)
{
    return current;
}
