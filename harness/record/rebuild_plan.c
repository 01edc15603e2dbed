#include "record/rebuild_plan.h"

#include <string.h>

#include "base/list.h"
#include "base/text.h"
#include "submission/project.h"

/* A file of the student's, or one that the earlier build had in its place. */
typedef struct {
    const char *path;
    GBytes *bytes;              /* NULL if it was deleted. */
    const SnapshotFile *before; /* NULL if it was added. */
    bool is_library, is_changed;
} Input;

typedef struct {
    const HostSettings *settings;
    LIST(Input) inputs;
    bool uses_cmake, is_clean;
    bool configures;    /* CMake must be run again, although none of its inputs is newer. */
    GBytes *configured; /* CMake's list of the files that it follows itself; may be NULL. */
    bool has_new_rules; /* CMake's custom commands may differ. */
} Planner;

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool is_in_name(char letter)
{
    return g_ascii_isalnum(letter) || letter == '_';
}

/* Whether the text has the file's name as a word. */
static bool mentions(const char *text, size_t size, const char *path)
{
    const char *name = base_name(path), *end = text + size;
    const size_t length = strlen(name);
    for (const char *at = text; size && (at = memmem(at, end - at, name, length)); at++)
        if ((at == text || !is_in_name(at[-1])) && (at + length == end || !is_in_name(at[length])))
            return true;
    return false;
}

bool rebuild_mentions(GBytes *bytes, const char *path)
{
    return bytes && mentions(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), path);
}

bool rebuild_is_cmake_file(const char *path)
{
    return g_str_equal(base_name(path), "CMakeLists.txt") || g_str_has_suffix(path, ".cmake");
}

bool rebuild_is_script(const HostSettings *settings, const char *path)
{
    static const char *const makefiles[] = {"Makefile", "makefile", "GNUmakefile", NULL};
    if (g_strv_contains(makefiles, base_name(path)) || g_str_has_suffix(path, ".mk"))
        return true;
    g_autofree char *commands = g_strjoin(" ", settings->build, settings->prepare, NULL);
    return strstr(commands, path) && mentions(commands, strlen(commands), path) &&
           !project_is_source(path) && !rebuild_is_cmake_file(path);
}

static bool uses_cmake(const GPtrArray *snapshot)
{
    FOR_EACH (const SnapshotFile, file, snapshot)
        if (file->is_product && g_str_equal(base_name(file->path), "CMakeCache.txt"))
            return true;
    return false;
}

bool rebuild_is_portable(const GPtrArray *snapshot, const HostSettings *settings)
{
    FOR_EACH (const SnapshotFile, file, snapshot)
        if (file->source && file->is_product && host_settings_is_library(settings, file->path))
            return false;
    return uses_cmake(snapshot);
}

static void list_inputs(Planner *planner, const GPtrArray *earlier, const GPtrArray *files)
{
    g_autoptr(GHashTable) index = snapshot_index(earlier);
    FOR_EACH (const SourceFile, file, files) {
        const SnapshotFile *before = g_hash_table_lookup(index, file->path);
        g_hash_table_remove(index, file->path);
        const bool is_library = host_settings_is_library(planner->settings, file->path);
        /* A file that the build overwrites is taken as added, so it is overwritten again. */
        if (before && (!before->source || (before->is_product && !is_library)))
            before = NULL;
        *LIST_ADD(planner->inputs) =
            (Input){file->path, file->bytes, before, is_library,
                    !before || !g_bytes_equal(before->source, file->bytes)};
    }
    FOR_EACH (const SnapshotFile, file, earlier)
        if (file->source && g_hash_table_contains(index, file->path))
            *LIST_ADD(planner->inputs) = (Input){file->path, NULL, file, false, true};
}

/* The lines of one file that the other lacks, comments aside. Either may be NULL. */
static GString *lines_only_in(GBytes *one, GBytes *other)
{
    g_autofree char *ours = one ? text_from_bytes(one) : g_strdup("");
    g_autofree char *theirs = other ? text_from_bytes(other) : g_strdup("");
    g_auto(GStrv) our_lines = g_strsplit(ours, "\n", -1);
    g_auto(GStrv) their_lines = g_strsplit(theirs, "\n", -1);
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **line = their_lines; *line; line++)
        g_hash_table_add(known, g_strstrip(*line));
    GString *only = g_string_new(NULL);
    for (char **line = our_lines; *line; line++)
        if (!g_hash_table_contains(known, g_strstrip(*line)) && **line != '#')
            g_string_append_printf(only, "%s\n", *line);
    return only;
}

/* An option's default does not matter when the task's command gives it a value. */
static void drop_given_options(const HostSettings *settings, GString *lines)
{
    g_auto(GStrv) each = g_strsplit(lines->str, "\n", -1);
    g_string_truncate(lines, 0);
    for (char **line = each; *line && line[1]; line++) {
        g_auto(GStrv) option = text_match(*line, "^option\\((\\w+) \"[^\"$]*\" (?:ON|OFF)\\)$");
        g_autofree char *given = option ? g_strdup_printf(" -D%s=", option[1]) : NULL;
        if (!given || !strstr(settings->prepare ?: settings->build, given))
            g_string_append_printf(lines, "%s\n", *line);
    }
}

/* CMake follows changes to its files, but keeps its cached values and what it no longer makes. A
 * change is harmless if it only lists files or builds them, whose products are then made again. */
static void follow_cmake_change(Planner *planner, const Input *input)
{
    GBytes *before = input->before ? input->before->source : NULL;
    g_autoptr(GString) lines = lines_only_in(before, input->bytes);
    g_autoptr(GString) added = lines_only_in(input->bytes, before);
    g_string_append(lines, added->str);
    drop_given_options(planner->settings, lines);
    planner->has_new_rules |= lines->len > 0;
    planner->is_clean |= g_regex_match_simple(
        "\\b(option|cache|project|enable_language|find_\\w+|(check|try)_\\w+|if|else|return)\\b|"
        "CMAKE_\\w+_COMPILER|_(DIR|ROOT|PATH)\\s|\\b(ON|OFF)\\b",
        lines->str, G_REGEX_RAW | G_REGEX_CASELESS, 0);
    FOR_ITEMS (other, planner->inputs)
        if (!other->is_library && !rebuild_is_cmake_file(other->path))
            other->is_changed |= mentions(lines->str, lines->len, other->path);
}

static bool lists_folders(const Planner *planner)
{
    FOR_ITEMS (input, planner->inputs)
        if (!input->is_library && rebuild_is_cmake_file(input->path) &&
            (rebuild_mentions(input->bytes, "GLOB") ||
             rebuild_mentions(input->bytes, "GLOB_RECURSE")))
            return true;
    return false;
}

/* CMake does not note what it reads in these ways. */
static bool reads_unnoted(const Input *input)
{
    if (!input->bytes || !rebuild_is_cmake_file(input->path))
        return false;
    g_autofree char *text = text_from_bytes(input->bytes);
    return g_regex_match_simple(
        "\\bfile\\s*\\((?!\\s*(WRITE|APPEND|MAKE_DIRECTORY)\\b)|\\b(exec_program|execute_process|"
        "aux_source_directory|EXISTS|IS_DIRECTORY|OPTIONAL|try_\\w+)\\b",
        text, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

static bool is_configured(const Planner *planner, const char *product)
{
    g_autofree char *quoted = g_strdup_printf("/%s\"", product);
    return planner->configured && g_bytes_get_size(planner->configured) &&
           memmem(g_bytes_get_data(planner->configured, NULL),
                  g_bytes_get_size(planner->configured), quoted, strlen(quoted));
}

static bool is_host_source(const char *path)
{
    return project_is_source(path) && !g_str_has_suffix(path, ".cl");
}

static bool is_document(const char *path)
{
    return g_str_has_suffix(path, ".md");
}

/* Without CMake, a recipe may read any file that is not compiled, and an archive keeps members. */
static void follow_other_change(Planner *planner, const Input *input)
{
    if (is_document(input->path))
        return;
    planner->is_clean |= !input->bytes && is_host_source(input->path);
    if (!is_host_source(input->path)) {
        FOR_ITEMS (other, planner->inputs)
            other->is_changed |= !other->is_library;
    }
}

static bool is_library_name(const Planner *planner, const char *path)
{
    FOR_ITEMS (input, planner->inputs)
        if (input->is_library && g_str_equal(base_name(input->path), base_name(path)))
            return true;
    return false;
}

/* A file that names a changed one may include it. A library that has a file of that name means its
 * own, and only the compiler can tell which of the libraries' files include each other. */
static void spread_changes(Planner *planner)
{
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    FOR_ITEMS (input, planner->inputs)
        if (input->is_changed && !rebuild_is_cmake_file(input->path) && !is_document(input->path))
            g_ptr_array_add(changed, input);
    for (guint i = 0; i < changed->len; i++) {
        const Input *cause = changed->pdata[i];
        const bool reaches_libraries = cause->is_library || !is_library_name(planner, cause->path);
        FOR_ITEMS (input, planner->inputs) {
            if (input->is_changed || is_document(input->path) ||
                rebuild_is_cmake_file(input->path) ||
                (input->is_library && !(reaches_libraries && project_is_source(input->path))) ||
                !rebuild_mentions(input->bytes, cause->path))
                continue;
            input->is_changed = true;
            g_ptr_array_add(changed, input);
        }
    }
}

/* It is in a library's folder, or in the like of it under a build folder. */
static bool is_library_product(const HostSettings *settings, const char *path)
{
    for (const char *rest = path; rest; rest = strchr(rest, '/'), rest += rest != NULL)
        if (host_settings_is_library(settings, rest))
            return true;
    return false;
}

/* How well a product's name says that it was made of the input, as "cl/out/sum_cl.h" does of
 * "cl/sum.cl". Zero if it does not. */
static size_t likeness(const char *product, const char *input)
{
    const char *name = base_name(input), *dot = strrchr(name, '.');
    const size_t stem = dot ? (size_t)(dot - name) : strlen(name);
    if (!stem || strncmp(base_name(product), name, stem) != 0 ||
        g_ascii_isalnum(base_name(product)[stem]))
        return 0;
    size_t folders = 0;
    for (size_t i = 0; product[i] && product[i] == input[i]; i++)
        folders += product[i] == '/';
    return stem * (TREE_MAX_DEPTH + 1) + folders;
}

static bool is_used_by_libraries(const Planner *planner, const char *path)
{
    FOR_ITEMS (input, planner->inputs)
        if (input->is_library && rebuild_mentions(input->bytes, path))
            return true;
    return false;
}

static bool may_be_stale(const Planner *planner, const char *product)
{
    size_t best = 0;
    bool is_stale = false;
    FOR_ITEMS (input, planner->inputs) {
        const size_t score =
            rebuild_is_cmake_file(input->path) ? 0 : likeness(product, input->path);
        if (!score || score < best || (input->is_library && !input->is_changed))
            continue;
        is_stale = (score == best && is_stale) || input->is_changed;
        best = score;
    }
    /* Source that was generated from who knows what. */
    if (!best)
        return project_is_source(product) && !strstr(product, "CMakeFiles/") &&
               !is_used_by_libraries(planner, product);
    return is_stale;
}

/* The student's own "src/libs" looks like a library's folder too. */
static bool is_made_of_changed_library(const Planner *planner, const char *product)
{
    FOR_ITEMS (input, planner->inputs)
        if (input->is_changed && likeness(product, input->path) &&
            is_library_product(planner->settings, input->path))
            return true;
    return false;
}

bool rebuild_is_program(const HostSettings *settings, const SnapshotFile *file)
{
    g_autofree char *program = g_canonicalize_filename(settings->run->child->valuestring, "/");
    return !file->source && g_str_equal(file->path, program + 1);
}

static bool keeps_product(const Planner *planner, const SnapshotFile *product)
{
    /* A build that no longer makes the program must not leave the earlier one to be graded. */
    if (rebuild_is_program(planner->settings, product))
        return false;
    if (is_library_product(planner->settings, product->path))
        return !product->bytes || !is_made_of_changed_library(planner, product->path);
    return !planner->is_clean && (!product->bytes || is_configured(planner, product->path) ||
                                  !may_be_stale(planner, product->path));
}

/* CMake deletes the outputs of custom commands whose hash has changed. In a new folder every hash
 * has, so it is told only of those whose commands could really differ. */
static void add_rule_hashes(GPtrArray *plan, const Planner *planner, const SnapshotFile *hashes)
{
    g_autofree char *text = text_from_bytes(hashes->bytes);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GString *kept = g_string_new(NULL);
    for (char **line = lines; planner->has_new_rules && *line; line++)
        if (strchr(*line, ' ') && !is_library_product(planner->settings, strchr(*line, ' ') + 1))
            g_string_append_printf(kept, "%s\n", *line);
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(kept);
    SnapshotFile file = *hashes;
    file.bytes = bytes;
    snapshot_add(plan, &file);
}

static void add_input(GPtrArray *plan, const Planner *planner, const Input *input)
{
    const bool configures = planner->configures &&
                            g_str_equal(base_name(input->path), "CMakeLists.txt") &&
                            (!input->is_library || !strchr(input->path, '/'));
    if (input->before && !input->is_changed && !configures) {
        snapshot_add(plan, input->before);
        return;
    }
    /* An added file may be a generated one that was committed, and must then be made again. */
    const bool is_old = !input->before && !rebuild_is_cmake_file(input->path);
    snapshot_add_source(plan, input->path, input->bytes,
                        is_old ? SNAPSHOT_OLDEST : SNAPSHOT_NEWEST);
}

static void follow_changes(Planner *planner)
{
    g_autoptr(GPtrArray) edited = g_ptr_array_new();
    FOR_ITEMS (input, planner->inputs) {
        if (input->is_changed)
            g_ptr_array_add(edited, input);
        planner->configures |= reads_unnoted(input);
    }
    FOR_EACH (const Input, input, edited) {
        if (!planner->uses_cmake)
            follow_other_change(planner, input);
        else if (rebuild_is_cmake_file(input->path))
            follow_cmake_change(planner, input);
        else if (!input->before || !input->bytes)
            planner->has_new_rules |= lists_folders(planner);
    }
    spread_changes(planner);
}

GPtrArray *rebuild_plan(const GPtrArray *earlier, const GPtrArray *files,
                        const HostSettings *settings, bool *is_clean)
{
    GPtrArray *plan = snapshot_new();
    if (!earlier) {
        FOR_EACH (const SourceFile, file, files)
            snapshot_add_source(plan, file->path, file->bytes, SNAPSHOT_NEWEST);
        *is_clean = true;
        return plan;
    }
    Planner planner = {settings, .uses_cmake = uses_cmake(earlier), .is_clean = *is_clean};
    list_inputs(&planner, earlier, files);
    FOR_EACH (const SnapshotFile, file, earlier)
        if (g_str_has_suffix(file->path, "CMakeFiles/Makefile.cmake"))
            planner.configured = file->bytes;
    follow_changes(&planner);

    g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_ITEMS (input, planner.inputs) {
        g_hash_table_add(paths, (char *)input->path);
        if (input->bytes)
            add_input(plan, &planner, input);
    }
    FOR_EACH (const SnapshotFile, file, earlier) {
        if (g_hash_table_contains(paths, file->path) || !keeps_product(&planner, file))
            continue;
        if (file->bytes && g_str_equal(base_name(file->path), "CMakeRuleHashes.txt"))
            add_rule_hashes(plan, &planner, file);
        else
            snapshot_add(plan, file);
    }
    g_free(planner.inputs.items);
    *is_clean = planner.is_clean;
    return plan;
}
