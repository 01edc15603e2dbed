#include "fix/patch.h"

#include <string.h>

#include "base/language.h"
#include "base/text.h"
#include "review/listing_diff.h"
#include "submission/tokens.h"

enum {
    MAX_NEW_LINES = 8,
    MAX_RANGE_LINES = 40, /* With the unchanged lines between two changes. */
    MAX_RANGE_BYTES = 4000,
};

/* Lines end where compilers end them. A byte order mark is no part of the first. */
static GStrv split_lines(GBytes *bytes)
{
    g_autofree char *text = g_strndup(g_bytes_get_data(bytes, NULL) ?: "", g_bytes_get_size(bytes));
    const size_t mark = g_str_has_prefix(text, UTF8_BOM) ? strlen(UTF8_BOM) : 0;
    g_autoptr(GString) plain = g_string_new(text + mark);
    g_string_replace(plain, "\r\n", "\n", 0);
    if (plain->len && strchr("\r\n", plain->str[plain->len - 1]))
        g_string_truncate(plain, plain->len - 1);
    return g_strsplit_set(plain->str, "\r\n", -1);
}

static char *join_lines(GStrv lines, int first, int end)
{
    GString *text = g_string_new(NULL);
    for (int i = first; i < end; i++)
        g_string_append_printf(text, "%s\n", lines[i]);
    return g_string_free(text, false);
}

/* Git does not end a line at a lone carriage return, and takes a byte order mark for text. */
static bool has_gits_lines(GBytes *bytes, int first)
{
    gsize size = 0;
    const char *text = g_bytes_get_data(bytes, &size);
    for (gsize i = 0; i < size; i++)
        if (text[i] == '\r' && (i + 1 == size || text[i + 1] != '\n'))
            return false;
    return first > 0 || size < strlen(UTF8_BOM) || memcmp(text, UTF8_BOM, strlen(UTF8_BOM)) != 0;
}

static int count_new_lines(const char *diff)
{
    int count = 0;
    for (const char *line = diff; *line; line = strchr(line, '\n') + 1)
        count += *line == '+';
    return count;
}

cJSON *patch_new(const SourceFile *file, GBytes *edited)
{
    g_auto(GStrv) old_lines = split_lines(file->bytes);
    g_auto(GStrv) new_lines = split_lines(edited);
    int first = 0, old_end = (int)g_strv_length(old_lines), new_end = (int)g_strv_length(new_lines);
    while (first < MIN(old_end, new_end) && g_str_equal(old_lines[first], new_lines[first]))
        first++;
    while (first < MIN(old_end, new_end) &&
           g_str_equal(old_lines[old_end - 1], new_lines[new_end - 1]))
        old_end--, new_end--;
    /* Neither side may be empty, so an insertion or a deletion takes in a line next to it. */
    if (first == MIN(old_end, new_end) && first > 0)
        first--;
    else if (first == MIN(old_end, new_end) && old_lines[old_end] && new_lines[new_end])
        old_end++, new_end++;
    g_autofree char *old = join_lines(old_lines, first, old_end);
    g_autofree char *new = join_lines(new_lines, first, new_end);
    if (first == MIN(old_end, new_end) || old_end - first > MAX_RANGE_LINES ||
        MAX(strlen(old), strlen(new)) > MAX_RANGE_BYTES)
        return NULL;
    g_autofree char *diff = listing_diff_whole(old, new);
    if (!*diff || count_new_lines(diff) > MAX_NEW_LINES)
        return NULL;
    new[strlen(new) - 1] = diff[strlen(diff) - 1] = '\0';
    g_autofree char *shown = text_printable(diff);
    cJSON *patch = cJSON_CreateObject();
    json_set_string(patch, "path", file->path);
    json_set_number(patch, "first_line", first + 1);
    json_set_number(patch, "last_line", old_end);
    json_set_string(patch, "replacement", new);
    json_set_flag(patch, "is_exact",
                  g_utf8_validate(new, -1, NULL) && has_gits_lines(file->bytes, first));
    json_set_string(patch, "diff", shown);
    return patch;
}

cJSON *patch_of_result(const cJSON *result)
{
    JSON_FOREACH (comment, json_get(result, "comments"))
        if (cJSON_IsObject(json_get(comment, "fix")))
            return json_get(comment, "fix");
    return NULL;
}

char *patch_promise(const cJSON *patch)
{
    const char *score = text_score(json_number(patch, "score", 0));
    const char *max_score = text_score(json_number(patch, "max_score", 0));
    return g_strdup_printf(_("This edit was graded, and earns %s/%s points."), score, max_score);
}
