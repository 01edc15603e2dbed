#include "submission/url.h"

#include <string.h>

#include "base/text.h"

#define SSH_SHORT_FORM "^[\\w.-]+@[\\w.-]+:"

bool url_is_url(const char *location)
{
    return text_has_match(location, "^[a-zA-Z][a-zA-Z0-9+]*://|" SSH_SHORT_FORM);
}

const char *url_without_credentials(const char *text)
{
    /* Up to the last "@": people paste passwords with "/" or "@" in them unescaped. */
    return text_keep(text_replace(text, "://.*@", "://"));
}

const char *url_github_server(void)
{
    const char *server = g_getenv("GITHUB_SERVER_URL");
    const char *api = g_getenv("GITHUB_API_URL");
    if (server && *server)
        return text_intern_path(server);
    if (!api || !*api)
        return text_intern("https://github.com");
    /* Enterprise Server has HOST/api/v3; the hosted kinds have api.HOST. */
    return text_keep(text_replace(api, "/api/v3/*$|(?<=://)api\\.(?=[^/]*/*$)", ""));
}

static GUri *parse(const char *url)
{
    GUri *uri = g_uri_parse(url, G_URI_FLAGS_SCHEME_NORMALIZE | G_URI_FLAGS_ENCODED, NULL);
    if (uri && !g_uri_get_host(uri))
        g_clear_pointer(&uri, g_uri_unref);
    return uri;
}

static bool has_host_of_github(GUri *uri, bool same_service)
{
    g_autoptr(GUri) server = parse(url_github_server());
    if (!uri || !server || g_ascii_strcasecmp(g_uri_get_host(uri), g_uri_get_host(server)) != 0)
        return false;
    return !same_service || (g_str_equal(g_uri_get_scheme(uri), g_uri_get_scheme(server)) &&
                             g_uri_get_port(uri) == g_uri_get_port(server));
}

bool url_is_on_github(const char *url)
{
    g_autoptr(GUri) uri = parse(url);
    /* Parsers disagree on where such a URL's host begins, and it brings its own credentials. */
    return !strpbrk(url, "@\\") && has_host_of_github(uri, true);
}

const char *url_github_repository(const char *url)
{
    g_autoptr(GString) full = g_string_new(url);
    if (text_has_match(url, SSH_SHORT_FORM)) {
        *strchr(full->str, ':') = '/';
        g_string_prepend(full, "ssh://");
    }
    g_autoptr(GUri) uri = parse(full->str);
    if (!has_host_of_github(uri, !g_str_has_prefix(full->str, "ssh://")))
        return NULL;
    g_auto(GStrv) parts = text_match(g_uri_get_path(uri), "^/([\\w.-]+/[\\w.-]+?)(\\.git)?/*$");
    return parts ? text_intern_path(parts[1]) : NULL;
}
