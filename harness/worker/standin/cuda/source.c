/* Makes a kernel's source from the project's files, as nvcc's command names them. */
#include <stdlib.h>

#include "base/error.h"
#include "base/file.h"
#include "submission/unit.h"
#include "vgpu/cuda_source.h"
#include "worker/standin/cuda/runtime.h"

typedef struct {
    const char *root; /* Of the project, ending with a slash. */
    char *built_in;   /* The same when the file was built, which may have been elsewhere. */
    char *folder;     /* Where nvcc ran. */
    char *source;
    GPtrArray *include_folders, *macros, *files;
    bool takes_all_headers;
} Command;

static void command_clear(Command *command)
{
    g_free(command->built_in);
    g_free(command->folder);
    g_free(command->source);
    g_ptr_array_unref(command->include_folders);
    g_ptr_array_unref(command->macros);
    g_ptr_array_unref(command->files);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Command, command_clear)

static char *path_today(const Command *command, const char *path)
{
    g_autofree char *whole = g_canonicalize_filename(path, command->folder);
    g_autofree char *ended = g_strconcat(whole, "/", NULL);
    return g_str_has_prefix(ended, command->built_in)
               ? g_canonicalize_filename(ended + strlen(command->built_in), command->root)
               : g_steal_pointer(&whole);
}

static void read_options(Command *command, char **words)
{
    for (; words && *words; words++) {
        const char *word = *words;
        const bool is_list = g_str_equal(word, "--options-file") || g_str_equal(word, "-optf");
        if (!is_list && !g_str_has_prefix(word, "-D") && !g_str_has_prefix(word, "-I"))
            continue;
        const char *value = (is_list || !word[2]) && words[1] ? *++words : word + 2;
        if (word[1] == 'D') {
            g_ptr_array_add(command->macros, g_strdup(value));
            continue;
        }
        g_autofree char *path = path_today(command, value + (*value == '='));
        g_autoptr(GBytes) list = is_list ? file_read(path, SOURCE_MAX_BYTES, NULL) : NULL;
        g_auto(GStrv) more = NULL;
        if (list && g_shell_parse_argv(g_bytes_get_data(list, NULL), NULL, &more, NULL))
            read_options(command, more);
        if (!is_list)
            g_ptr_array_add(command->include_folders, g_steal_pointer(&path));
    }
}

static void free_file(void *file)
{
    g_free(((SourceFile *)file)->path);
    g_bytes_unref(((SourceFile *)file)->bytes);
    g_free(file);
}

static Command command_read(const Note *note)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GString) word = g_string_new(NULL);
    for (const char *at = note->command + 1; at[0] && at[1]; at += 2) {
        const char letter = (char)(16 * g_ascii_xdigit_value(at[0]) + g_ascii_xdigit_value(at[1]));
        if (!letter)
            g_strv_builder_add(builder, word->str);
        word = letter ? g_string_append_c(word, letter) : g_string_truncate(word, 0);
    }
    g_auto(GStrv) words = g_strv_builder_end(builder);
    Command command = {.root = g_getenv(RECORD_ROOT_VARIABLE),
                       .built_in = g_strdup(words[0]),
                       .include_folders = g_ptr_array_new_with_free_func(g_free),
                       .macros = g_ptr_array_new_with_free_func(g_free),
                       .files = g_ptr_array_new_with_free_func(free_file)};
    command.folder = path_today(&command, words[1]);
    command.source = path_today(&command, note->file);
    read_options(&command, words + 2);
    return command;
}

static const SourceFile *read_whole_path(Command *command, const char *whole)
{
    if (!g_str_has_prefix(whole, command->root))
        return NULL;
    const char *path = whole + strlen(command->root);
    for (guint i = 0; i < command->files->len; i++)
        if (g_str_equal(((SourceFile *)command->files->pdata[i])->path, path))
            return command->files->pdata[i];
    GBytes *bytes = file_read(whole, SOURCE_MAX_BYTES, NULL);
    if (!bytes)
        return NULL;
    SourceFile *file = g_memdup2(&(SourceFile){g_strdup(path), bytes}, sizeof *file);
    g_ptr_array_add(command->files, file);
    return file;
}

static bool is_in_folder(const char *path, const char *folder)
{
    return g_str_has_prefix(path, folder) && path[strlen(folder)] == '/';
}

/* The headers in a library's -I folder are mostly the host's, and need the C++ library. */
static const SourceFile *read_header(Command *command, const char *whole)
{
    bool is_librarys = false;
    for (guint i = 0; i < command->include_folders->len; i++)
        is_librarys |= is_in_folder(whole, command->include_folders->pdata[i]) &&
                       !is_in_folder(command->source, command->include_folders->pdata[i]);
    const bool is_cuda = g_str_has_suffix(whole, ".cu") || g_str_has_suffix(whole, ".cuh");
    return !is_librarys || is_cuda || command->takes_all_headers ? read_whole_path(command, whole)
                                                                 : NULL;
}

static const SourceFile *read_include(const char *path, void *context, GError **error)
{
    Command *command = context;
    g_autofree char *whole = g_strconcat(command->root, path, NULL);
    const SourceFile *file = read_header(command, whole);
    for (guint i = 0; !file && i < command->include_folders->len; i++) {
        g_autofree char *there = g_canonicalize_filename(path, command->include_folders->pdata[i]);
        file = read_header(command, there);
    }
    return file ?: error_set_null(error, ERROR_MISSING, "%s is missing", path);
}

/* Returns the kernel's plain name. An instance of a template is given a launch, and so a program
 * of its own. */
static char *read_symbol(const char *symbol, GString *launch)
{
    backend_load_compiler();
    g_autofree char *signature = llvm.demangle(symbol, NULL, NULL, &(int){0}) ?: g_strdup(symbol);
    g_auto(GStrv) parts = g_regex_split_simple(
        "^(?:void )?((?:(?:\\w+|\\(anonymous namespace\\))::)*)(\\w+)(<(?:[^<>]|(?3))*>|).*",
        signature, G_REGEX_RAW, 0);
    if (g_strv_length(parts) > 3 && *parts[3])
        g_string_printf(launch, "void clgrade_launch() { %s%s%s<<<1, 1>>>(); }\n", parts[1],
                        parts[2], parts[3]);
    g_string_replace(launch, "(anonymous namespace)::", "", 0);
    return g_strdup(g_strv_length(parts) > 2 ? parts[2] : symbol);
}

static void define_macros(GString *text, const Command *command, const Unit *unit)
{
    for (guint i = 0; i < command->macros->len; i++) {
        g_auto(GStrv) parts = g_strsplit(command->macros->pdata[i], "=", 2);
        g_autofree char *name = *parts ? g_strndup(*parts, strcspn(*parts, "(")) : NULL;
        if (name && strstr(unit->text->str, name))
            g_string_append_printf(text, "#define %s %s\n", *parts, parts[1] ?: "1");
    }
}

/* The unit's device code, without the launches that cuda_source_for_device adds after it. */
static void append_lines(GString *plain, GString *marked, const Unit *unit)
{
    g_autoptr(GBytes) bytes = g_bytes_new(unit->text->str, unit->text->len);
    g_autoptr(GString) code = cuda_source_for_device(bytes);
    g_auto(GStrv) lines = g_strsplit(code->str, "\n", -1);
    SourceLine next = {0};
    for (guint i = 0; lines[i] && i < unit->lines->len; i++, next.line++) {
        const SourceLine *origin = unit_origin(unit, i + 1);
        if (!i || origin->file != next.file || origin->line != next.line)
            g_string_append_printf(marked, "# %d \"%s\"\n", origin->line, origin->file->path);
        next = *origin;
        g_string_append_printf(plain, "%s\n", g_strchomp(lines[i]));
        g_string_append_printf(marked, "%s\n", lines[i]);
    }
}

static const Compiled *compile_file(Command *command, const char *end, GString *marked)
{
    const SourceFile *file = read_whole_path(command, command->source);
    g_autoptr(GError) error = NULL;
    g_autoptr(Unit) unit = file ? unit_new(file, read_include, command, &error) : NULL;
    if (!unit)
        backend_give_up("%s: %s", command->source, error ? error->message : "it cannot be read");
    GString *plain = g_string_new(NULL);
    define_macros(plain, command, unit);
    g_string_assign(marked, plain->str);
    append_lines(plain, marked, unit);
    g_string_append(marked, end);
    g_autoptr(GBytes) source = g_string_free_to_bytes(g_string_append(plain, end));
    return backend_build(source, true, (const char *[]){NULL});
}

KernelSource source_compile(const Note *note, const char *symbol)
{
    g_auto(Command) command = command_read(note);
    g_autoptr(GString) end = g_string_new(NULL);
    char *name = read_symbol(symbol, end);
    GString *marked = g_string_new(NULL);
    const Compiled *first = compile_file(&command, end->str, marked);
    command.takes_all_headers = true;
    const Compiled *compiled = first->program ? first : compile_file(&command, end->str, marked);
    /* nvcc has taken it, so the lack is ours. */
    if (!compiled->program && first->lacked)
        backend_give_up("%s", first->lacked);
    const char *error = strstr(first->log, "error: ") ?: first->log;
    if (!compiled->program)
        backend_give_up("the kernel %s (%.*s)", name, (int)strcspn(error, "\n"), error);
    return (KernelSource){name, g_string_free(marked, false), compiled->program};
}
