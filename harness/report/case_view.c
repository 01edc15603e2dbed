#include "report/case_view.h"

#include <string.h>

#include "base/language.h"
#include "base/text.h"
#include "report/case_values.h"

enum {
    WIDTH = 100,
    MAX_ROWS = 32,
    MAX_INPUT_ROWS = 12,
    MAX_COLUMNS = 32,
    MAP_WIDTH = 64,
};

/* Rows of cells, which it owns. */
static GPtrArray *table_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
}

static GPtrArray *table_add_row(GPtrArray *table)
{
    g_ptr_array_add(table, g_ptr_array_new_with_free_func(g_free));
    return table->pdata[table->len - 1];
}

/* Aligns the columns to the right, and drops those past the width. Returns whether all fitted. */
static bool table_draw(GString *out, const GPtrArray *table, glong most_width)
{
    g_autoptr(GArray) widths = g_array_new(false, true, sizeof(glong));
    FOR_EACH (const GPtrArray, row, table) {
        g_array_set_size(widths, MAX(widths->len, row->len));
        for (guint c = 0; c < row->len; c++)
            g_array_index(widths, glong, c) =
                MAX(g_array_index(widths, glong, c), g_utf8_strlen(row->pdata[c], -1) + 2);
    }
    guint shown = 0;
    for (glong used = 0;
         shown < widths->len && (used += g_array_index(widths, glong, shown)) <= most_width;)
        shown++;
    FOR_EACH (const GPtrArray, row, table) {
        for (guint c = 0; c < MIN(row->len, shown); c++)
            g_string_append_printf(
                out, "%*s%s",
                (int)(g_array_index(widths, glong, c) - g_utf8_strlen(row->pdata[c], -1)), "",
                (char *)row->pdata[c]);
        g_string_append(out, row->len > shown ? "  …\n" : "\n");
    }
    return shown == widths->len;
}

static size_t length_of(const OneCase *one_case, int buffer)
{
    return one_case->solution->lengths[buffer];
}

static const char *name_of(const OneCase *one_case, int buffer)
{
    return subject_buffer(&one_case->subject, buffer)->name;
}

/* Whether an input is listed in an output's table, element beside element. */
static bool stands_beside(const OneCase *one_case, int input, int output)
{
    return subject_is_input(&one_case->subject, input) && one_case->observation.outputs[output] &&
           !case_row_length(one_case, input) && !case_row_length(one_case, output) &&
           length_of(one_case, input) == length_of(one_case, output);
}

static void add_input(GString *out, const OneCase *one_case, int buffer)
{
    FOR_BUFFERS (b, &one_case->subject)
        if (stands_beside(one_case, buffer, b))
            return;
    const size_t length = length_of(one_case, buffer);
    g_autofree char *first = case_expected_text(one_case, buffer, 0);
    const size_t row_length = case_row_length(one_case, buffer) ?: strlen(first) > 4 ? 5 : 10;
    g_autoptr(GPtrArray) table = table_new();
    size_t start = 0;
    for (; start < length && table->len < MAX_INPUT_ROWS; start += row_length) {
        GPtrArray *row = table_add_row(table);
        for (size_t i = start; i < MIN(start + MIN(row_length, WIDTH), length); i++)
            g_ptr_array_add(row, case_expected_text(one_case, buffer, i));
    }
    g_string_append_printf(out, _("Input %s (elements: %zu)\n"), name_of(one_case, buffer), length);
    table_draw(out, table, WIDTH);
    g_string_append(out, start < length ? "  …\n\n" : "\n");
}

static char *marked_actual(const OneCase *one_case, int buffer, size_t index)
{
    g_autofree char *text = case_actual_text(one_case, buffer, index);
    const bool is_wrong = case_element_state(one_case, buffer, index) == ELEMENT_WRONG;
    return g_strconcat(is_wrong ? "✗" : "", text ?: "?", NULL);
}

/* Returns false, having added nothing, if the two do not fit side by side. */
static bool add_matrices(GString *out, const OneCase *one_case, int buffer)
{
    const size_t length = length_of(one_case, buffer), width = case_row_length(one_case, buffer);
    if (!width || width > MAX_COLUMNS || length / width > MAX_ROWS)
        return false;
    g_autoptr(GPtrArray) table = table_new();
    for (size_t start = 0; start + width <= length; start += width) {
        GPtrArray *row = table_add_row(table);
        for (size_t i = start; i < start + width; i++)
            g_ptr_array_add(row, case_expected_text(one_case, buffer, i));
        g_ptr_array_add(row, g_strdup("│"));
        for (size_t i = start; i < start + width; i++)
            g_ptr_array_add(row, marked_actual(one_case, buffer, i));
    }
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "  %s │ %s\n", _("expected"), _("actual"));
    const bool fits = table_draw(text, table, WIDTH);
    g_string_append(out, fits ? text->str : "");
    return fits;
}

static void add_element(GPtrArray *table, const OneCase *one_case, int buffer, size_t index)
{
    GPtrArray *row = table_add_row(table);
    const size_t width = case_row_length(one_case, buffer);
    g_ptr_array_add(row, width ? g_strdup_printf("%zu, %zu", index / width, index % width)
                               : g_strdup_printf("%zu", index));
    FOR_BUFFERS (b, &one_case->subject)
        if (stands_beside(one_case, b, buffer))
            g_ptr_array_add(row, case_expected_text(one_case, b, index));
    g_ptr_array_add(row, case_expected_text(one_case, buffer, index));
    g_ptr_array_add(row, marked_actual(one_case, buffer, index));
}

/* A long output shows its first wrong elements, each after the one before it. */
static void add_list(GString *out, const OneCase *one_case, int buffer)
{
    g_autoptr(GPtrArray) table = table_new();
    GPtrArray *header = table_add_row(table);
    g_ptr_array_add(header,
                    g_strdup(case_row_length(one_case, buffer) ? _("row, column") : _("index")));
    FOR_BUFFERS (b, &one_case->subject)
        if (stands_beside(one_case, b, buffer))
            g_ptr_array_add(header, g_strdup(name_of(one_case, b)));
    g_ptr_array_add(header, g_strdup(_("expected")));
    g_ptr_array_add(header, g_strdup(_("actual")));
    const size_t length = length_of(one_case, buffer);
    const bool shows_right = length <= MAX_ROWS || case_wrong_count(one_case, buffer) == 0;
    size_t next = 0;
    for (size_t i = 0; i < length && table->len <= MAX_ROWS; i++) {
        if (!shows_right && case_element_state(one_case, buffer, i) == ELEMENT_RIGHT &&
            case_element_state(one_case, buffer, MIN(i + 1, length - 1)) == ELEMENT_RIGHT)
            continue;
        if (i > next)
            g_ptr_array_add(table_add_row(table), g_strdup("…"));
        add_element(table, one_case, buffer, i);
        next = i + 1;
    }
    if (next < length)
        g_ptr_array_add(table_add_row(table), g_strdup("…"));
    table_draw(out, table, G_MAXLONG);
}

static void add_map(GString *out, const OneCase *one_case, int buffer)
{
    const size_t width = case_row_length(one_case, buffer);
    const size_t height = length_of(one_case, buffer) / width;
    const size_t across = clg_pieces(width, MAP_WIDTH), down = clg_pieces(height, MAX_ROWS);
    ElementState map[MAX_ROWS][MAP_WIDTH] = {0};
    for (size_t i = 0; i < width * height; i++) {
        ElementState *block = &map[i / width / down][i % width / across];
        if (*block != ELEMENT_WRONG)
            *block = case_element_state(one_case, buffer, i) ?: *block;
    }
    g_string_append_c(out, '\n');
    g_string_append_printf(out, _("Map of %s: . is right, x is wrong, ? was never written\n"),
                           name_of(one_case, buffer));
    if (across * down > 1)
        g_string_append_printf(out, _("Each mark stands for %zu × %zu elements (rows × columns)\n"),
                               down, across);
    for (size_t y = 0; y < clg_pieces(height, down); y++) {
        g_string_append_printf(out, "%7zu  ", y * down);
        for (size_t x = 0; x < clg_pieces(width, across); x++)
            g_string_append_c(out, ".x?"[map[y][x]]);
        g_string_append_c(out, '\n');
    }
}

static void add_output(GString *out, const OneCase *one_case, int buffer)
{
    const size_t wrong = case_wrong_count(one_case, buffer);
    g_string_append_printf(out, _("Output %s (wrong elements: %zu of %zu)\n"),
                           name_of(one_case, buffer), wrong, length_of(one_case, buffer));
    if (!add_matrices(out, one_case, buffer))
        add_list(out, one_case, buffer);
    if (wrong && case_row_length(one_case, buffer))
        add_map(out, one_case, buffer);
    else if (wrong)
        g_string_append(out, _("  ✗ is wrong, and ? was never written\n"));
    g_string_append_c(out, '\n');
}

static void add_printed(GString *out, GBytes *printed)
{
    g_autofree char *text = text_from_bytes(printed);
    if (!*text)
        return;
    g_autoptr(GString) indented = g_string_new(g_strchomp(text));
    g_string_replace(indented, "\n", "\n  │ ", 0);
    g_string_append_printf(out, "%s\n  │ %s\n\n", _("The kernel printed"), indented->str);
}

char *case_view(const OneCase *one_case)
{
    if (!one_case->observation.printed)
        return g_strdup("");
    g_autoptr(GString) out = g_string_new(NULL);
    add_printed(out, one_case->observation.printed);
    FOR_BUFFERS (b, &one_case->subject)
        if (subject_is_input(&one_case->subject, b))
            add_input(out, one_case, b);
    FOR_BUFFERS (b, &one_case->subject)
        if (one_case->observation.outputs[b])
            add_output(out, one_case, b);
    return text_for_terminal(out->str);
}
