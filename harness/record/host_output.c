#include "record/host_output.h"

#include "base/text.h"

#include <string.h>

enum {
    KEPT_OUTPUT_BYTES = 2000,
};

const char *host_output_last_words(const char *output)
{
    const size_t length = strlen(output);
    return length > KEPT_OUTPUT_BYTES
               ? g_utf8_find_next_char(output + length - KEPT_OUTPUT_BYTES, NULL)
               : output;
}

const char *host_output_first_error(const char *log)
{
    /* A build that keeps going ends with make's complaints, far from their cause. */
    g_autoptr(GRegex) pattern = g_regex_new(
        "^.*( error: |CMake Error|undefined reference|cannot find -l|: (command )?not found$|"
        "No space left on device)",
        G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int start;
    return g_regex_match(pattern, log, 0, &match) && g_match_info_fetch_pos(match, 0, &start, NULL)
               ? text_keep(text_shorten(log + start, KEPT_OUTPUT_BYTES))
               : text_intern(host_output_last_words(log));
}

char *host_output_in_usual_form(const char *log)
{
    g_autoptr(GRegex) nvcc = g_regex_new("^([^:(\\n]{1,999})\\((\\d+)\\): (error|warning)[^:\\n]*:",
                                         G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    return g_regex_replace(nvcc, log, -1, 0, "\\1:\\2: \\3:", 0, NULL) ?: g_strdup(log);
}

bool host_output_has_compile_error(const char *log, GHashTable *paths)
{
    /* Compilers call a missing header a "fatal error". */
    g_autoptr(GRegex) pattern =
        g_regex_new("^(?|([^:\\n]{1,999}):\\d+:(?:\\d+:)? error: |"
                    "CMake Error at ([^:\\n]{1,999}):\\d+.*\\n +(?:Parse error|Unknown CMake))",
                    G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(pattern, log, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *file = g_match_info_fetch(match, 1);
        /* This also drops the "../" of a compiler that runs in the build folder. */
        g_autofree char *path = g_canonicalize_filename(file, "/");
        if (!paths || g_hash_table_contains(paths, path + 1))
            return true;
    }
    return false;
}

bool host_output_lacks_tool(const char *log)
{
    /* make 4.4 complains that it cannot have a FIFO for its jobserver, and does without. A
     * starter that calls no OpenCL yet builds although the command forgets a library. */
    return g_regex_match_simple(
        "Could NOT find|Could not find a package|No CMAKE_\\w+_COMPILER|"
        "CMAKE_MAKE_PROGRAM is not set|or higher is required|"
        "(?m:^(?!.*jobserver).*Function not implemented)|(?m:: (command )?not found$)|"
        "CL/\\w+\\.h(pp)?: No such file|cannot find -l|\\] Error 127|"
        "undefined reference to .(cl[A-Z]|omp_|GOMP_|pthread_)",
        log, G_REGEX_RAW, 0);
}

bool host_output_blames_file(const char *output)
{
    return g_regex_match_simple(
        "(failed to|unable to|cannot|can't|could not|couldn't) (open|save|write|create)|"
        "No such file or directory|Permission denied|Read-only file system|No space left",
        host_output_last_words(output), G_REGEX_RAW | G_REGEX_CASELESS, 0);
}
