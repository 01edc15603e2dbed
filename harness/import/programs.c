#include "import/programs.h"

#include "base/text.h"
#include "submission/project.h"
#include "submission/tokens.h"

enum {
    MAX_FOLDER_DEPTH = 4,
    MAX_PROGRAMS = 32,
    MAX_VALUE_BYTES = 64 << 10,
};

typedef struct {
    const TaskBranch *branch;
    StarterBuild *build;
    GHashTable *variables; /* CMake's or make's, by name. */
} Reader;

static const SourceFile *find_file(const Reader *reader, const char *folder, const char *name)
{
    g_autofree char *base = g_strconcat("/", folder, NULL);
    g_autofree char *path = g_canonicalize_filename(name, base);
    FOR_EACH (const SourceFile, file, reader->branch->starter)
        if (g_str_equal(file->path, path + 1))
            return file;
    return NULL;
}

static gboolean expand_variable(const GMatchInfo *match, GString *result, void *variables)
{
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_string_append(result, g_hash_table_lookup(variables, name) ?: "");
    return result->len > MAX_VALUE_BYTES;
}

static GStrv split_words(const Reader *reader, const char *text)
{
    g_autoptr(GRegex) variable = g_regex_new("\\$[({](\\w+)[)}]", 0, 0, NULL);
    g_autofree char *expanded =
        g_regex_replace_eval(variable, text, -1, 0, 0, expand_variable, reader->variables, NULL);
    return g_regex_split_simple("\\s+", g_strstrip(g_strdelimit(expanded, "\";", ' ')), 0, 0);
}

static bool has_main(const SourceFile *file)
{
    g_autofree char *text =
        file && !g_str_has_suffix(file->path, ".cl") ? text_from_bytes(file->bytes) : NULL;
    return text && text_has_match(text, "\\bint\\s+main\\s*\\(|\\bTEST\\s*\\(");
}

static void add_program(const Reader *reader, const char *folder, const char *target,
                        char **sources)
{
    const SourceFile *main = NULL;
    for (; *sources && !main; sources++) {
        /* A Makefile lists objects. */
        static const char *const endings[] = {".o", ".cpp", ".cc", ".c", ".cu"};
        for (size_t i = 0; i < G_N_ELEMENTS(endings) && !main; i++) {
            g_autofree char *name = text_replace(*sources, "\\.o$", endings[i]);
            const SourceFile *file = find_file(reader, folder, name);
            main = has_main(file) ? file : NULL;
        }
    }
    /* The name goes into a shell command. */
    if (!main || reader->build->programs.count == MAX_PROGRAMS ||
        !text_has_match(target, "^\\w[\\w./+-]*\\z"))
        return;
    const char *executable =
        text_keep(g_build_filename(reader->build->uses_cmake ? "build" : "", folder, target, NULL));
    *LIST_ADD(reader->build->programs) = (StarterProgram){text_intern(target), executable, main,
                                                          g_ptr_array_new(), g_ptr_array_new()};
}

static bool is_edited_in(const Reader *reader, const char *folder)
{
    g_autofree char *prefix = g_strconcat(folder, "/", NULL);
    FOR_EACH (const SourceFile, file, reader->branch->starter)
        if (g_str_has_prefix(file->path, prefix) && g_str_has_suffix(file->path, ".cl") &&
            !text_has_match(folder, "^(libs?|third[_-]?party|extern(al)?|vendor|deps)$") &&
            branches_is_edited(reader->branch, file))
            return true;
    return false;
}

static void read_cmake(const Reader *reader, const char *folder, int depth);

static void read_cmake_command(const Reader *reader, const char *folder, int depth,
                               const char *command, char **words)
{
    if (g_str_equal(command, "project")) {
        g_hash_table_insert(reader->variables, g_strdup("PROJECT_NAME"), g_strdup(words[0]));
    } else if (g_str_equal(command, "set")) {
        g_hash_table_insert(reader->variables, g_strdup(words[0]), g_strjoinv(" ", words + 1));
    } else if (g_str_equal(command, "add_executable")) {
        add_program(reader, folder, words[0], words + 1);
    } else if (g_str_equal(command, "option") && text_has_match(words[0], "^\\w*CUDA\\w*\\z")) {
        reader->build->cuda_option = text_intern(words[0]);
    } else if (g_str_equal(command, "add_subdirectory") && depth < MAX_FOLDER_DEPTH) {
        const char *inner = text_keep(g_build_filename(folder, words[0], NULL));
        if (is_edited_in(reader, inner))
            read_cmake(reader, inner, depth + 1);
        else if (find_file(reader, inner, "CMakeLists.txt"))
            text_list_add_once(reader->build->libraries, inner);
    }
}

static void read_cmake(const Reader *reader, const char *folder, int depth)
{
    const SourceFile *file = find_file(reader, folder, "CMakeLists.txt");
    g_autofree char *whole = file ? text_from_bytes(file->bytes) : g_strdup("");
    g_autofree char *text = text_replace(whole, "#.*", "");
    g_autoptr(GRegex) call = g_regex_new("(\\w+)\\s*\\(([^()]*)\\)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(call, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1), *command = g_ascii_strdown(name, -1);
        g_autofree char *arguments = g_match_info_fetch(match, 2);
        g_autofree char *relative = text_replace(arguments, "\\$\\{\\w*SOURCE_DIR\\}/", "");
        g_auto(GStrv) words = split_words(reader, relative);
        if (words[0])
            read_cmake_command(reader, folder, depth, command, words);
    }
}

static void read_makefile(const Reader *reader, const SourceFile *file)
{
    g_autofree char *whole = text_from_bytes(file->bytes);
    g_autofree char *text = text_replace(whole, "#.*|\\\\\\r?\\n", " ");
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) parts = text_match(*line, "^([^\\s:=?]+)\\s*([:?]?=|:)(.*)");
        g_auto(GStrv) name = parts ? split_words(reader, parts[1]) : NULL;
        g_auto(GStrv) words = parts ? split_words(reader, parts[3]) : NULL;
        if (name && name[0] && strchr(parts[2], '='))
            g_hash_table_insert(reader->variables, g_strdup(name[0]), g_strjoinv(" ", words));
        else if (name && name[0] && !g_str_has_suffix(name[0], ".o"))
            add_program(reader, "", name[0], words);
    }
    FOR_EACH (const SourceFile, source, reader->branch->starter) {
        g_auto(GStrv) top =
            text_match(source->path, "^(libs?|third[_-]?party|extern(?:al)?|vendor|deps|common)/");
        if (top && !is_edited_in(reader, top[1]))
            text_list_add_once(reader->build->libraries, top[1]);
    }
}

GPtrArray *programs_kernel_names(const GPtrArray *files)
{
    GPtrArray *names = g_ptr_array_new();
    FOR_EACH (const SourceFile, file, files) {
        g_autoptr(GArray) tokens =
            tokens_scan(g_bytes_get_data(file->bytes, NULL), g_bytes_get_size(file->bytes));
        bool is_kernel = false;
        for (guint i = 0; i + 1 < tokens->len; i++) {
            const Token *token = &g_array_index(tokens, Token, i);
            if (is_kernel && token_is(token, "void"))
                text_list_add_once(names, text_keep(g_strndup(token[1].text, token[1].length)));
            is_kernel = token_is(token, "__kernel") || token_is(token, "kernel") ||
                        (is_kernel && !token_is(token, "void"));
        }
    }
    return names;
}

static char *letters_of(const char *text)
{
    g_autofree char *letters = text_replace(text, "[^A-Za-z0-9]", "");
    return g_ascii_strdown(letters, -1);
}

/* Host code spells a kernel's name in its own way: sum_01.cl may be getSum01(). */
static bool names_kernel_file(const SourceFile *main, const SourceFile *kernel)
{
    g_autofree char *text = text_from_bytes(main->bytes), *code = letters_of(text);
    g_autofree char *stem = text_replace(kernel->path, ".*/|\\.\\w+$", ""),
                    *name = letters_of(stem);
    return strstr(code, name);
}

static bool is_library(const StarterBuild *build, const char *path)
{
    FOR_EACH (const char, folder, build->libraries)
        if (g_str_has_prefix(path, folder) && path[strlen(folder)] == '/')
            return true;
    return false;
}

static void program_clear(StarterProgram *program)
{
    g_ptr_array_unref(program->kernels);
    g_ptr_array_unref(program->given);
}

/* A kernel file that no program names goes to those that students edit. */
static void share_out_kernels(const TaskBranch *branch, StarterBuild *build)
{
    FOR_EACH (SourceFile, file, branch->starter) {
        if (!g_str_has_suffix(file->path, ".cl") || is_library(build, file->path))
            continue;
        const bool is_edited = branches_is_edited(branch, file);
        bool is_named = false;
        FOR_ITEMS (program, build->programs)
            is_named |= names_kernel_file(program->main, file);
        FOR_ITEMS (program, build->programs)
            if (is_named ? names_kernel_file(program->main, file)
                         : is_edited && (build->programs.count == 1 ||
                                         branches_is_edited(branch, program->main)))
                g_ptr_array_add(is_edited ? program->kernels : program->given, file);
    }
    guint kept = 0;
    FOR_ITEMS (program, build->programs)
        if (program->kernels->len)
            build->programs.items[kept++] = *program;
        else
            program_clear(program);
    build->programs.count = kept;
}

StarterBuild programs_find(const TaskBranch *branch)
{
    g_autoptr(GHashTable) variables = text_table_new(g_free);
    StarterBuild build = {.libraries = g_ptr_array_new()};
    const Reader reader = {branch, &build, variables};
    const SourceFile *makefile =
        find_file(&reader, "", "Makefile") ?: find_file(&reader, "", "makefile");
    if ((build.uses_cmake = find_file(&reader, "", "CMakeLists.txt")))
        read_cmake(&reader, "", 0);
    else if (makefile)
        read_makefile(&reader, makefile);
    share_out_kernels(branch, &build);
    return build;
}

void programs_clear(StarterBuild *build)
{
    FOR_ITEMS (program, build->programs)
        program_clear(program);
    g_free(build->programs.items);
    g_ptr_array_unref(build->libraries);
}
