#include "github/marker.h"

#include "base/text.h"
#include "github/client.h"
#include "review/results.h"

#define PREFIX "<!-- clgrade "

Marker marker_new(const char *kind, const cJSON *result, const char *label, const char *content)
{
    return (Marker){text_intern(kind), text_intern(json_string(result, "task", "")),
                    text_intern(result_commit(result)), text_intern(label),
                    text_intern_printf("%.16s", text_hash(content))};
}

const char *marker_prepend(const Marker *marker, const char *text)
{
    g_autofree char *task = g_uri_escape_string(marker->task, NULL, false);
    g_autofree char *label = g_uri_escape_string(marker->label, NULL, false);
    return text_intern_printf(PREFIX "%s task=%s commit=%s label=%s digest=%s -->\n\n%s",
                              marker->kind, task, marker->commit, label, marker->digest, text);
}

Marker marker_parse(const char *body)
{
    g_auto(GStrv) parts = text_match(
        body, "\\A" PREFIX "(\\w+) task=(\\S*) commit=(\\w+) label=(\\S*) digest=(\\w+) -->");
    if (!parts)
        return (Marker){0};
    g_autofree char *task = g_uri_unescape_string(parts[2], NULL);
    g_autofree char *label = g_uri_unescape_string(parts[4], NULL);
    if (!task || !label || !github_is_commit(parts[3]))
        return (Marker){0};
    return (Marker){text_intern(parts[1]), text_intern(task), text_intern(parts[3]),
                    text_intern(label), text_intern(parts[5])};
}

bool marker_matches(const Marker *marker, const Marker *other)
{
    return g_str_equal(marker->label, other->label) && g_str_equal(marker->digest, other->digest);
}
