#include "review/listing_diff.h"

#include <git2.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include "submission/repo.h"

#include "base/text.h"

typedef struct {
    GStrv old_lines, new_lines;
    GString *out;
} Writer;

static char *without_numbers(const char *listing)
{
    return text_replace(listing, "(%[a-z]*+|\\$L__BB)[0-9_]++", "\\1") ?: g_strdup(listing);
}

static int add_hunk(const git_diff_delta *delta G_GNUC_UNUSED, const git_diff_hunk *hunk,
                    void *context)
{
    g_string_append_printf(((Writer *)context)->out, "@@ -%d,%d +%d,%d @@\n", hunk->old_start,
                           hunk->old_lines, hunk->new_start, hunk->new_lines);
    return 0;
}

static int add_line(const git_diff_delta *delta G_GNUC_UNUSED,
                    const git_diff_hunk *hunk G_GNUC_UNUSED, const git_diff_line *line,
                    void *context)
{
    const Writer *writer = context;
    if (strchr(" +-", line->origin))
        g_string_append_printf(writer->out, "%c%s\n", line->origin,
                               line->new_lineno > 0 ? writer->new_lines[line->new_lineno - 1]
                                                    : writer->old_lines[line->old_lineno - 1]);
    return 0;
}

/* Compares left with right, but shows the same lines of old and new. */
static char *write_diff(const char *old, const char *new, const char *left, const char *right,
                        bool is_whole)
{
    g_auto(GStrv) old_lines = g_strsplit_set(old, "\n", -1);
    g_auto(GStrv) new_lines = g_strsplit_set(new, "\n", -1);
    Writer writer = {old_lines, new_lines, g_string_new(NULL)};
    /* It is never shut down, since each start reads all the certificates again. */
    repo_init_library();
    git_diff_options options;
    git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
    options.flags = GIT_DIFF_FORCE_TEXT;
    options.context_lines = is_whole ? g_strv_length(old_lines) : 2;
    git_diff_buffers(left, strlen(left), NULL, right, strlen(right), NULL, &options, NULL, NULL,
                     is_whole ? NULL : add_hunk, add_line, &writer);
    return g_string_free(writer.out, false);
}

char *listing_diff(const char *old, const char *new)
{
    g_autofree char *bare_old = without_numbers(old), *bare_new = without_numbers(new);
    const bool only_numbers = g_str_equal(bare_old, bare_new);
    return write_diff(old, new, only_numbers ? old : bare_old, only_numbers ? new : bare_new,
                      false);
}

char *listing_diff_whole(const char *old, const char *new)
{
    return write_diff(old, new, old, new, true);
}
