#include "record/reduced_sizes.h"

#include <math.h>

#include "base/list.h"
#include "submission/project.h"
#include "submission/source_numbers.h"

enum {
    MAX_TOKENS = 256,
    /* A size this large is not there by chance, so it can be found under any name. */
    DISTINCTIVE_SIZE = 1 << 16,
};

/* Only arithmetic on literals counts, so no name is given a value. */
static void add_constant(GArray *constants, const char *text, const Token *name, const Token *first,
                         const Token *end)
{
    TokenRange range = {first, first};
    while (range.end < end && range.end - first < MAX_TOKENS &&
           range.end->in_directive == name->in_directive && !range.end->starts_directive &&
           !token_is_among(range.end, " ; , "))
        range.end++;
    g_autoptr(SourceNumbers) numbers = source_numbers_new((TokenRange){first, first}, first);
    gint64 value[3];
    if (!source_numbers_evaluate(numbers, range, NULL, 0, value) || value[0] < 1)
        return;
    const Token *last = range.end - 1;
    const NamedConstant constant = {g_strndup(name->text, name->length), (double)value[0],
                                    name->line, first->text - text,
                                    last->text + last->length - text};
    g_array_append_val(constants, constant);
}

static void constant_clear(void *constant)
{
    g_free(((NamedConstant *)constant)->name);
}

GArray *reduced_sizes_constants(const SourceFile *file)
{
    size_t size;
    const char *text = g_bytes_get_data(file->bytes, &size);
    g_autoptr(GArray) tokens = tokens_scan(text, size);
    GArray *constants = g_array_new(false, false, sizeof(NamedConstant));
    g_array_set_clear_func(constants, constant_clear);
    for (guint i = 1; i + 1 < tokens->len; i++) {
        const Token *name = &g_array_index(tokens, Token, i), *end = name + (tokens->len - i);
        if (name->kind != TOKEN_WORD)
            continue;
        if (name->in_directive && token_is(name - 1, "define"))
            add_constant(constants, text, name, name + 1, end);
        else if (!name->in_directive && token_is(name + 1, "="))
            add_constant(constants, text, name, name + 2, end);
    }
    return constants;
}

guint64 reduced_sizes_reduce(guint64 original, guint64 limit)
{
    guint64 size = original;
    if (original % limit == 0 && (original & (original - 1)) == 0)
        return limit;
    while (size > limit && size % 4 == 0 && (size & -size) > limit / 16)
        size /= 4;
    if (size <= limit)
        return size;
    guint64 step = MIN(size & -size, limit);
    for (guint64 prime = 3; prime <= 7; prime += 2)
        while (size % (step * prime) == 0 && step * prime <= limit / 3)
            step *= prime;
    /* An odd multiple has no more twos than the original, which would hide a missing guard. */
    const guint64 most = (limit / step - 1) | 1;
    for (guint64 count = most; count > most / 4; count -= MIN(2, count))
        if ((g_bit_storage(count * step - 1) ^ g_bit_storage(original - 1)) % 2 == 0)
            return count * step;
    return most * step;
}

typedef struct {
    guint file;
    NamedConstant constant;
} Place;

typedef struct {
    const HostSettings *settings;
    const SizeVariable *size;
    ReducedFiles *reduced;
    guint factor; /* Between one scale and the next. */
} Editor;

static bool is_own_source(const HostSettings *settings, const SourceFile *file)
{
    return project_is_source(file->path) && !host_settings_is_library(settings, file->path) &&
           g_bytes_get_size(file->bytes) <= SOURCE_MAX_BYTES;
}

typedef enum {
    LARGE_IN_ITS_FILE,
    FULL_UNDER_ANY_NAME,
    LARGE_IN_A_HEADER,
    SMALL_IN_ITS_FILE,
    SEARCHES,
} Search;

static bool is_wanted(const SizeVariable *size, Search search, const SourceFile *file,
                      const NamedConstant *constant)
{
    const bool is_named = g_str_equal(constant->name, size->variable);
    const bool in_its_file = g_str_equal(file->path, size->path);
    const bool in_header =
        g_str_has_suffix(file->path, ".h") || g_str_has_suffix(file->path, ".hpp");
    switch (search) {
    case LARGE_IN_ITS_FILE:
        return in_its_file && is_named && constant->value > size->reduced;
    case FULL_UNDER_ANY_NAME:
        return (in_its_file || in_header) && constant->value == size->full &&
               size->full >= DISTINCTIVE_SIZE;
    case LARGE_IN_A_HEADER:
        return in_header && is_named && constant->value > size->reduced;
    default:
        return in_its_file && is_named;
    }
}

/* The last in each file comes first, so that an edit moves none of the others. */
static GArray *find_places(const Editor *editor, Search search)
{
    GArray *places = g_array_new(false, false, sizeof(Place));
    const GPtrArray *files = editor->reduced->files;
    for (guint i = 0; i < files->len; i++) {
        g_autoptr(GArray) constants = is_own_source(editor->settings, files->pdata[i])
                                          ? reduced_sizes_constants(files->pdata[i])
                                          : NULL;
        FOR_VALUES (const NamedConstant, constant, constants)
            if (is_wanted(editor->size, search, files->pdata[i], constant))
                g_array_prepend_vals(places, &(Place){i, *constant}, 1);
    }
    return places;
}

static void put_copy(ReducedFiles *reduced, guint index, GString *taken)
{
    const SourceFile *file = reduced->files->pdata[index];
    reduced->files->pdata[index] = source_file_new(file->path, g_string_free_to_bytes(taken));
    g_ptr_array_add(reduced->copies, reduced->files->pdata[index]);
}

/* Every line keeps its number. */
static void replace(ReducedFiles *reduced, const Place *place, guint64 value)
{
    const SourceFile *file = reduced->files->pdata[place->file];
    size_t size;
    const char *text = g_bytes_get_data(file->bytes, &size);
    GString *edited = g_string_new_len(text, (gssize)place->constant.start);
    g_string_append_printf(edited, "%" G_GUINT64_FORMAT, value);
    for (size_t at = place->constant.start; at < place->constant.end; at++)
        if (text[at] == '\n')
            g_string_append(edited, "\\\n");
    g_string_append_len(edited, text + place->constant.end, (gssize)(size - place->constant.end));
    put_copy(reduced, place->file, edited);
}

/* A size that was left small for debugging is raised, so that the kernels can still be graded. */
static bool edit_size(const Editor *editor, SizeScale scale)
{
    const SizeVariable *size = editor->size;
    ReducedFiles *reduced = editor->reduced;
    const guint64 limit = scale == SCALE_LARGER    ? size->reduced * editor->factor
                          : scale == SCALE_SMALLER ? ceil(size->reduced / editor->factor)
                                                   : size->reduced;
    for (Search search = 0; search < SEARCHES; search++) {
        g_autoptr(GArray) places = find_places(editor, search);
        if (!places->len || (search == SMALL_IN_ITS_FILE && places->len > 1))
            continue;
        const Place *largest = (Place *)places->data;
        FOR_VALUES (const Place, place, places) {
            const double value = search == SMALL_IN_ITS_FILE ? size->full : place->constant.value;
            largest = place->constant.value > largest->constant.value ? place : largest;
            if (scale != SCALE_FULL)
                replace(reduced, place, reduced_sizes_reduce(value, limit));
        }
        if (largest->constant.value < size->full && !reduced->small_path) {
            reduced->small_path = ((const SourceFile *)reduced->files->pdata[largest->file])->path;
            reduced->small_line = largest->constant.line;
            reduced->small_value = largest->constant.value;
            reduced->full_value = size->full;
        }
        return true;
    }
    return false;
}

/* NULL when the edit is not for this file, or matches nothing in it. It goes line by line, so that
 * every line keeps its number. */
static GString *edited_text(const cJSON *edit, const SourceFile *file)
{
    size_t size;
    const char *text = g_bytes_get_data(file->bytes, &size);
    if (!json_string_is(edit, "path", file->path) || !size)
        return NULL;
    g_autoptr(GRegex) pattern = g_regex_new(json_string(edit, "pattern", ""), G_REGEX_RAW, 0, NULL);
    g_autoptr(GString) edited = g_string_new(NULL);
    bool has_matched = false;
    for (const char *line = text, *end; line < text + size; line = end + 1) {
        end = memchr(line, '\n', text + size - line) ?: text + size;
        g_autoptr(GMatchInfo) match = NULL;
        int start = 0, stop = 0;
        if (g_regex_match_full(pattern, line, end - line, 0, 0, &match, NULL) &&
            g_match_info_fetch_pos(match, 0, &start, &stop)) {
            g_string_append_len(edited, line, start);
            g_string_append(edited, json_string(edit, "replacement", ""));
            has_matched = true;
        }
        g_string_append_len(edited, line + stop, end - line - stop + (end < text + size));
    }
    return has_matched ? g_steal_pointer(&edited) : NULL;
}

static bool make_edit(ReducedFiles *reduced, const cJSON *edit)
{
    for (guint i = 0; i < reduced->files->len; i++) {
        GString *edited = edited_text(edit, reduced->files->pdata[i]);
        if (edited) {
            put_copy(reduced, i, edited);
            return true;
        }
    }
    return false;
}

ReducedFiles reduced_sizes_apply(const HostSettings *settings, const GPtrArray *files,
                                 SizeScale scale, guint sides)
{
    ReducedFiles reduced = {g_ptr_array_new(), g_ptr_array_new_with_free_func(source_file_free),
                            .is_reduced = host_settings_reduces(settings) && scale != SCALE_FULL};
    g_ptr_array_extend(reduced.files, (GPtrArray *)files, NULL, NULL);
    for (guint i = 0; i < settings->size_count; i++)
        reduced.is_reduced &= edit_size(
            &(Editor){settings, &settings->sizes[i], &reduced, sides > 1 ? 2 : SCALE_FACTOR},
            scale);
    JSON_FOREACH (edit, scale == SCALE_FULL ? NULL : settings->edits)
        if (!make_edit(&reduced, edit))
            reduced.unmatched = reduced.unmatched ?: edit;
    for (guint i = 0; !reduced.is_reduced && i < files->len; i++)
        reduced.files->pdata[i] = files->pdata[i];
    return reduced;
}

void reduced_files_clear(ReducedFiles *reduced)
{
    g_clear_pointer(&reduced->files, g_ptr_array_unref);
    g_clear_pointer(&reduced->copies, g_ptr_array_unref);
}
