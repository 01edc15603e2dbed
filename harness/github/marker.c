#include "github/marker.h"

#include "github/client.h"
#include "github/results.h"

#define PREFIX "<!-- clgrade "

Marker *marker_new(const char *kind, const cJSON *result, const char *label, const char *content)
{
    Marker *marker = g_new(Marker, 1);
    *marker = (Marker){g_strdup(kind), g_strdup(json_string(result, "task", "")),
                       g_strdup(result_commit(result)), g_strdup(label),
                       g_compute_checksum_for_string(G_CHECKSUM_SHA256, content, -1)};
    marker->digest[16] = '\0';
    return marker;
}

char *marker_prepend(const Marker *marker, const char *text)
{
    g_autofree char *task = g_uri_escape_string(marker->task, NULL, false);
    g_autofree char *label = g_uri_escape_string(marker->label, NULL, false);
    return g_strdup_printf(PREFIX "%s task=%s commit=%s label=%s digest=%s -->\n\n%s", marker->kind,
                           task, marker->commit, label, marker->digest, text);
}

Marker *marker_parse(const char *body)
{
    static GRegex *pattern;
    if (!pattern)
        pattern =
            g_regex_new(PREFIX "(\\w+) task=(\\S*) commit=(\\w+) label=(\\S*) digest=(\\w+) -->",
                        G_REGEX_ANCHORED | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, body, 0, &match))
        return NULL;
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    g_autoptr(Marker) marker = g_new(Marker, 1);
    *marker =
        (Marker){g_strdup(parts[1]), g_uri_unescape_string(parts[2], NULL), g_strdup(parts[3]),
                 g_uri_unescape_string(parts[4], NULL), g_strdup(parts[5])};
    return marker->task && marker->label && github_is_commit(marker->commit)
               ? g_steal_pointer(&marker)
               : NULL;
}

bool marker_matches(const Marker *marker, const Marker *other)
{
    return g_str_equal(marker->label, other->label) && g_str_equal(marker->digest, other->digest);
}

void marker_free(Marker *marker)
{
    g_free(marker->kind);
    g_free(marker->task);
    g_free(marker->commit);
    g_free(marker->label);
    g_free(marker->digest);
    g_free(marker);
}
