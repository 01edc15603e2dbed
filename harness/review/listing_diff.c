#include "review/listing_diff.h"

#include <git2.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include "submission/repo.h"

#include "base/text.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_patch, git_patch_free)

static char *without_numbers(const char *listing)
{
    return text_replace(listing, "(%[a-z]*+|\\$L__BB)[0-9_]++", "\\1") ?: g_strdup(listing);
}

/* Compares left with right, but shows the same lines of old and new. */
static char *write_diff(const char *old, const char *new, const char *left, const char *right,
                        bool is_whole)
{
    g_auto(GStrv) old_lines = g_strsplit_set(old, "\n", -1);
    g_auto(GStrv) new_lines = g_strsplit_set(new, "\n", -1);
    /* It is never shut down, since each start reads all the certificates again. */
    repo_init_library();
    git_diff_options options;
    git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
    options.flags = GIT_DIFF_FORCE_TEXT;
    options.context_lines = is_whole ? g_strv_length(old_lines) : 2;
    g_autoptr(git_patch) patch = NULL;
    git_patch_from_buffers(&patch, left, strlen(left), NULL, right, strlen(right), NULL, &options);

    GString *out = g_string_new(NULL);
    const git_diff_hunk *hunk;
    const git_diff_line *line;
    for (size_t h = 0; patch && git_patch_get_hunk(&hunk, NULL, patch, h) == 0; h++) {
        if (!is_whole)
            g_string_append_printf(out, "@@ -%d,%d +%d,%d @@\n", hunk->old_start, hunk->old_lines,
                                   hunk->new_start, hunk->new_lines);
        for (size_t i = 0; git_patch_get_line_in_hunk(&line, patch, h, i) == 0; i++)
            if (strchr(" +-", line->origin))
                g_string_append_printf(out, "%c%s\n", line->origin,
                                       line->new_lineno > 0 ? new_lines[line->new_lineno - 1]
                                                            : old_lines[line->old_lineno - 1]);
    }
    return g_string_free(out, false);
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
