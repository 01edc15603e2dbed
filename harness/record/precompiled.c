/* GCC runs its compiler proper from COMPILER_PATH, so a script there works under any build system.
 * It adds a header to a source that starts with the same includes, and has the same options, as the
 * course's source of that name. The source's own includes then do nothing.
 *
 * Beside the script, header N has these files: N.source, the source's path; N.h, the includes;
 * N.options, once it is made; and N.reads, every file that went into it. */
#include "record/precompiled.h"

#include <string.h>

#include "base/list.h"
#include "base/text.h"
#include "record/rebuild_plan.h"
#include "record/snapshot.h"
#include "submission/submission.h"

enum {
    /* Making a header costs about as much as four uses save. */
    BUILDS_WITHOUT = 4,
    MAKER_SECONDS = 300,
    MAKER_EXTRA_BYTES = 1 << 30,
    MAX_NESTING = 4,
};

/* Headers that would do something if included twice are not precompiled, nor are more than four. */
static const char script[] =
    "#!/bin/sh\n"
    "here=${0%/*} number= kept=$CLGRADE_HEADERS\n"
    "real=$(unset COMPILER_PATH; \"$COLLECT_GCC\" -print-prog-name=cc1plus)\n"
    "each_option() {\n"
    "  action=$1 skip=; shift\n"
    "  for word; do\n"
    "    shift\n"
    "    if [ \"$skip\" ] || [ \"$word\" -ef \"$source\" ]; then skip=; continue; fi\n"
    "    case $word in\n"
    "      -o|-MD|-MMD|-MF|-MT|-MQ|-dumpdir|-dumpbase|-dumpbase-ext) skip=1;;\n"
    "      -MP) ;;\n"
    "      *) set -- \"$@\" \"$word\";;\n"
    "    esac\n"
    "  done\n"
    "  $action \"$@\"\n"
    "}\n"
    "describe() { options=\"$real $PWD $CPATH $CPLUS_INCLUDE_PATH $*\"; }\n"
    "precompile() {\n"
    "  header=$kept/$number.h\n"
    "  mkdir -p \"$kept\" &&\n"
    "  [ \"$(ls \"$kept\" | grep -c gch$)\" -lt 4 ] && cp \"$here/$number.h\" \"$header\" &&\n"
    "  cat \"$header\" \"$header\" >\"$header.twice\" &&\n"
    "  [ \"$(\"$real\" \"$@\" -E -P -MD \"$here/$number.reads\" \"$header\")\" = \\\n"
    "    \"$(\"$real\" \"$@\" -E -P \"$header.twice\")\" ] &&\n"
    "  { \"$real\" \"$@\" \"$header\" -o \"$header.s\" --output-pch= \"$header.gch\" ||\n"
    "    \"$real\" \"$@\" \"$header\" -o \"$header.s\" --output-pch \"$header.gch\"; } &&\n"
    "  printf '%s\\n' \"$options\" >\"$here/$number.options\"\n"
    "}\n"
    "for name in \"$here\"/*.source; do\n"
    "  read -r path <\"$name\"\n"
    "  for word; do\n"
    "    [ \"$word\" = -E ] && exec \"$real\" \"$@\"\n"
    "    if [ \"$word\" -ef \"$here/../" HOST_PROJECT_FOLDER "/$path\" ]; then\n"
    "      source=$word number=${name##*/} number=${number%.source}\n"
    "    fi\n"
    "  done\n"
    "done\n"
    "[ \"$number\" ] || exec \"$real\" \"$@\"\n"
    "each_option describe \"$@\"\n"
    "[ -e \"$here/$number.h\" ] && [ ! -e \"$here/$number.options\" ] &&\n"
    "  each_option precompile \"$@\" 2>/dev/null\n"
    "[ -e \"$here/$number.options\" ] && [ ! \"$source\" -nt \"$here/$number.options\" ] &&\n"
    "  IFS= read -r wanted <\"$here/$number.options\" && [ \"$wanted\" = \"$options\" ] &&\n"
    "  exec \"$real\" \"$@\" -include \"$kept/$number.h\"\n"
    "exec \"$real\" \"$@\"\n";

typedef struct {
    const char *source; /* The course's path. */
    char *includes;
    SnapshotFile *options, *reads; /* Borrowed from made; NULL if it cannot be used. */
} Header;

struct Precompiled {
    GMutex lock;
    gint builds;
    bool has_tried;
    HostProject *maker;
    GPtrArray *made; /* A snapshot of its small files. */
    LIST(Header) headers;
};

Precompiled *precompiled_new(void)
{
    return g_new0(Precompiled, 1);
}

static const SourceFile *find_file(const GPtrArray *files, const char *path)
{
    FOR_EACH (const SourceFile, file, files)
        if (g_str_equal(file->path, path))
            return file;
    return NULL;
}

/* Appends the <> includes that come before anything else, following a first "" include. */
static void add_includes(GString *includes, const GPtrArray *files, const char *path, int depth)
{
    const SourceFile *file = depth < MAX_NESTING ? find_file(files, path) : NULL;
    if (!file)
        return;
    g_autofree char *text = text_from_bytes(file->bytes);
    g_autoptr(GRegex) pattern = g_regex_new(
        "\\G(?:\\s|\\xEF\\xBB\\xBF|//[^\\\\\\n]*+\\n|/\\*[^\\\\]*?\\*/|#pragma once\\b)*+"
        "#[ \\t]*include[ \\t]*(?:(<[\\w./+-]+>)|\"([\\w./+-]+)\")",
        G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(pattern, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *angled = g_match_info_fetch(match, 1);
        if (!*angled) {
            g_autofree char *quoted = g_match_info_fetch(match, 2);
            g_autofree char *beside = g_strdup_printf("%s/../%s", path, quoted);
            g_autofree char *next = g_canonicalize_filename(beside, "/");
            add_includes(includes, files, next + 1, depth + 1);
            return;
        }
        g_string_append_printf(includes, "#include %s\n", angled);
    }
}

static char *leading_includes(const GPtrArray *files, const char *path)
{
    GString *includes = g_string_new(NULL);
    add_includes(includes, files, path, 0);
    return g_string_free(includes, false);
}

static void add_text(GPtrArray *snapshot, const char *name, const char *text)
{
    g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
    snapshot_add_source(snapshot, name, bytes, SNAPSHOT_NEWEST);
}

static const char *file_name(const Precompiled *precompiled, const Header *header, const char *kind)
{
    return text_intern_printf("%d.%s", (int)(header - precompiled->headers.items), kind);
}

static void add_header(GPtrArray *snapshot, const Precompiled *precompiled, const Header *header)
{
    if (!snapshot->len)
        add_text(snapshot, "cc1plus", script);
    g_autofree char *line = g_strconcat(header->source, "\n", NULL);
    add_text(snapshot, file_name(precompiled, header, "source"), line);
}

/* Whether nothing of the project's but the libraries' own files went into the header. */
static bool reads_only_libraries(const HostSetup *setup, const SnapshotFile *reads)
{
    g_autofree char *text = text_from_bytes(reads->bytes);
    const char *list = strstr(text, ": ");
    /* A path with a space is escaped, and no part of it is then taken for a library's. */
    g_auto(GStrv) paths = g_strsplit_set(list ? list + 1 : "?", " \n", -1);
    for (char **path = paths; *path; path++) {
        const char *inside = strstr(*path, "~/" HOST_PROJECT_FOLDER "/");
        if (!**path || g_str_equal(*path, "\\") || (!inside && **path == '/'))
            continue;
        g_autofree char *file = g_canonicalize_filename(
            inside ? inside + strlen("~/" HOST_PROJECT_FOLDER "/") : *path, "/");
        if (!find_file(setup->course, file + 1) ||
            !host_settings_is_library(setup->task->host, file + 1))
            return false;
    }
    return true;
}

/* Builds the course's files once more, with each C++ source to be compiled again. */
static void make_headers(Precompiled *precompiled, const HostSetup *setup, const GPtrArray *base)
{
    const HostSettings *settings = setup->task->host;
    g_autoptr(GPtrArray) plan = rebuild_plan(base, setup->course, settings, &(bool){false});
    g_autoptr(GHashTable) planned = snapshot_index(plan);
    g_autoptr(GPtrArray) tools = snapshot_new();
    FOR_EACH (const SourceFile, file, setup->course) {
        if (!g_regex_match_simple("\\.(cc|cpp|cxx)$", file->path, G_REGEX_RAW, 0) ||
            host_settings_is_library(settings, file->path))
            continue;
        g_autofree char *includes = leading_includes(setup->course, file->path);
        if (!*includes)
            continue;
        Header *header = LIST_ADD(precompiled->headers);
        *header = (Header){.source = file->path, .includes = g_steal_pointer(&includes)};
        add_header(tools, precompiled, header);
        add_text(tools, file_name(precompiled, header, "h"), header->includes);
        ((SnapshotFile *)g_hash_table_lookup(planned, file->path))->modified_at = SNAPSHOT_NEWEST;
    }
    const HostFolder folder = {setup->course, plan, snapshot_bytes(base) + MAKER_EXTRA_BYTES,
                               .headers = tools};
    const HostCommand command = {settings->build, MAKER_SECONDS, .keeps_going = true};
    g_auto(HostOutcome) outcome = {0};
    if (!tools->len || !(precompiled->maker = host_project_new(setup, &folder, NULL)) ||
        !host_project_shell(precompiled->maker, &command, &outcome, NULL) ||
        outcome.end.ending != COMMAND_EXITED)
        return;
    precompiled->made = host_project_headers(precompiled->maker);
    g_autoptr(GHashTable) made = snapshot_index(precompiled->made);
    FOR_ITEMS (header, precompiled->headers) {
        header->reads = g_hash_table_lookup(made, file_name(precompiled, header, "reads"));
        if (header->reads && reads_only_libraries(setup, header->reads))
            header->options = g_hash_table_lookup(made, file_name(precompiled, header, "options"));
    }
}

static bool suits(const Header *header, const HostSetup *setup, const GPtrArray *files)
{
    g_autofree char *includes = leading_includes(files, header->source);
    if (!g_str_has_prefix(includes, header->includes))
        return false;
    /* A new file could be found in place of one that went into the header. */
    FOR_EACH (const SourceFile, file, files)
        if (!find_file(setup->course, file->path) &&
            rebuild_mentions(header->reads->bytes, file->path))
            return false;
    return true;
}

void precompiled_offer(const HostSetup *setup, const GPtrArray *base, HostFolder *folder)
{
    Precompiled *precompiled = setup->precompiled;
    if (!precompiled || g_atomic_int_add(&precompiled->builds, 1) < BUILDS_WITHOUT)
        return;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&precompiled->lock);
    if (!precompiled->has_tried)
        make_headers(precompiled, setup, base);
    precompiled->has_tried = true;
    FOR_ITEMS (header, precompiled->headers) {
        if (!header->options || !suits(header, setup, folder->files))
            continue;
        folder->maker = precompiled->maker;
        folder->headers = folder->headers ?: snapshot_new();
        add_header(folder->headers, precompiled, header);
        SnapshotFile options = *header->options;
        options.modified_at = SNAPSHOT_NEWEST;
        snapshot_add(folder->headers, &options);
    }
}

void precompiled_free(Precompiled *precompiled)
{
    FOR_ITEMS (header, precompiled->headers)
        g_free(header->includes);
    g_free(precompiled->headers.items);
    g_clear_pointer(&precompiled->made, g_ptr_array_unref);
    g_clear_pointer(&precompiled->maker, host_project_free);
    g_free(precompiled);
}
