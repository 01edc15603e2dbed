#include "task/host_settings.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "task/rule.h"

enum {
    DEFAULT_SECONDS = 120,
    DEFAULT_MEMORY_GIB = 8,
    DEFAULT_SIZE_RANGE = 10,
    DEFAULT_LEAST_SIZE = 1000,
};

static bool check_paths(const cJSON *list, const char *key, bool only_first, GError **error)
{
    JSON_FOREACH (item, list) {
        if (!cJSON_IsString(item))
            return error_set(error, ERROR_USAGE, "\"%s\" must be a list of strings", key);
        if ((item == list->child || !only_first) &&
            g_regex_match_simple("^$|^/|(^|/)\\.\\.(/|$)|\\\\", item->valuestring, 0, 0))
            return error_set(error, ERROR_USAGE, "\"%s\" in \"%s\" is not inside the repository",
                             item->valuestring, key);
    }
    return true;
}

static bool check_toolchain(const cJSON *toolchain, GError **error)
{
    JSON_FOREACH (item, toolchain)
        if (!cJSON_IsString(item))
            return error_set(error, ERROR_USAGE, "\"toolchain\" must be a path or a list of paths");
    return true;
}

static bool check_figures(const cJSON *figures, GError **error)
{
    static const JsonField fields[] = {{"label", cJSON_String, true},
                                       {"time", cJSON_String, true},
                                       {"of", cJSON_String, true},
                                       {0}};
    static const char *const amounts[] = {"flops", "bytes", "output_bytes", NULL};
    JSON_FOREACH (figure, figures) {
        if (!cJSON_IsObject(figure))
            return error_set(error, ERROR_USAGE, "\"figures\" must be a list of objects");
        if (!json_check_fields(figure, fields, error))
            return false;
        if (!g_strv_contains(amounts, json_string(figure, "of", "")))
            return error_set(error, ERROR_USAGE, "\"of\" must be flops, bytes or output_bytes");
    }
    return true;
}

static bool check_penalties(const cJSON *penalties, GError **error)
{
    JsonField rules[RULE_COUNT - RULE_FIRST_PENALTY + 1] = {0};
    for (Rule rule = RULE_FIRST_PENALTY; rule < RULE_COUNT; rule++)
        rules[rule - RULE_FIRST_PENALTY] = (JsonField){rule_name(rule), cJSON_Number, false};
    if (penalties && !json_check_fields(penalties, rules, error))
        return false;
    JSON_FOREACH (penalty, penalties)
        if (!(penalty->valuedouble >= 0))
            return error_set(error, ERROR_USAGE, "the penalty for \"%s\" is negative",
                             penalty->string);
    return true;
}

static bool check_numbers(const HostSettings *settings, double memory_gib, GError **error)
{
    if (!(settings->min_size >= 1 && settings->max_size >= settings->min_size))
        return error_set(error, ERROR_USAGE, "\"min_size\" must be from 1 to \"max_size\"");
    if (!(settings->seconds >= 1 && settings->seconds <= 86400))
        return error_set(error, ERROR_USAGE, "\"seconds\" must be from 1 to 86400");
    return (memory_gib >= 0.25 && memory_gib <= 1024) ||
           error_set(error, ERROR_USAGE, "\"memory_gib\" must be from 0.25 to 1024");
}

static bool read_sizes(HostSettings *settings, const cJSON *list, GError **error)
{
    static const JsonField fields[] = {{"path", cJSON_String, true},
                                       {"variable", cJSON_String, true},
                                       {"full", cJSON_Number, true},
                                       {"reduced", cJSON_Number, true},
                                       {0}};
    JSON_FOREACH (item, list) {
        if (!cJSON_IsObject(item) || settings->size_count == CLG_MAX_SIZES)
            return error_set(error, ERROR_USAGE, "\"sizes\" must be a list of up to %d objects",
                             CLG_MAX_SIZES);
        const SizeVariable size = {json_string(item, "path", ""), json_string(item, "variable", ""),
                                   json_number(item, "full", 0), json_number(item, "reduced", 0)};
        if (!json_check_fields(item, fields, error))
            return error_prefix(error, "in \"sizes\": ");
        if (!(size.reduced >= 1 && size.reduced <= size.full && size.full <= 0x1p53))
            return error_set(error, ERROR_USAGE,
                             "in \"sizes\": \"reduced\" must be from 1 to \"full\"");
        settings->sizes[settings->size_count++] = size;
    }
    return true;
}

static bool check_edits(const cJSON *edits, GError **error)
{
    static const JsonField fields[] = {{"path", cJSON_String, true},
                                       {"pattern", cJSON_String, true},
                                       {"replacement", cJSON_String, true},
                                       {0}};
    JSON_FOREACH (edit, edits) {
        if (!cJSON_IsObject(edit))
            return error_set(error, ERROR_USAGE, "\"edits\" must be a list of objects");
        if (!json_check_fields(edit, fields, error))
            return error_prefix(error, "in \"edits\": ");
        g_autoptr(GError) cause = NULL;
        g_autoptr(GRegex) pattern =
            g_regex_new(json_string(edit, "pattern", ""), G_REGEX_RAW, 0, &cause);
        if (!pattern)
            return error_set(error, ERROR_USAGE, "in \"edits\": %s", cause->message);
        if (strchr(json_string(edit, "replacement", ""), '\n'))
            return error_set(error, ERROR_USAGE, "in \"edits\": a replacement must be one line");
    }
    return true;
}

static bool check_model(const HostSettings *settings, GError **error)
{
    static const JsonField fields[] = {{"source", cJSON_String, false},
                                       {"ref", cJSON_String, false},
                                       {"tolerance", cJSON_Number, true},
                                       {0}};
    const cJSON *model = settings->model;
    const double tolerance = json_number(model, "tolerance", 0);
    if (model && !json_check_fields(model, fields, error))
        return error_prefix(error, "in \"model\": ");
    if (model && !json_get(model, "source") && !(settings->course && json_get(model, "ref")))
        return error_set(error, ERROR_USAGE,
                         "\"model\" needs a \"source\", or a \"ref\" in \"course\"");
    if (!(tolerance >= 0 && tolerance < 1))
        return error_set(error, ERROR_USAGE,
                         "\"tolerance\" is a share, from 0 to below 1, such as 0.05");
    return !settings->fixed_interface || !host_settings_checks_untimed(settings) ||
           error_set(error, ERROR_USAGE,
                     "\"fixed_interface\" goes with none of \"sizes\", \"edits\" and \"model\"");
}

static bool check_builds(const HostSettings *settings, GError **error)
{
    if (!settings->build && (settings->prepare || !settings->cuda_build))
        return error_set(error, ERROR_USAGE, "\"build\" is missing");
    return settings->cuda_build || !settings->cuda_prepare ||
           error_set(error, ERROR_USAGE, "\"cuda_prepare\" needs a \"cuda_build\"");
}

HostSettings host_settings_for_cuda(const HostSettings *settings)
{
    HostSettings cuda = *settings;
    cuda.build = settings->cuda_build;
    cuda.prepare = settings->cuda_prepare;
    cuda.is_cuda = true;
    return cuda;
}

HostSettings *host_settings_read(const cJSON *json, GError **error)
{
    static const JsonField fields[] = {
        {"build", cJSON_String, false},
        {"cuda_build", cJSON_String, false},
        {"cuda_prepare", cJSON_String, false},
        {"prepare", cJSON_String, false},
        {"toolchain", cJSON_String | cJSON_Array, false},
        {"run", cJSON_Array, true},
        {"min_size", cJSON_Number, false},
        {"sizes", cJSON_Array, false},
        {"edits", cJSON_Array, false},
        {"model", cJSON_Object, false},
        {"max_size", cJSON_Number, false},
        {"libraries", cJSON_Array, false},
        {"fixed_interface", JSON_BOOLEAN, false},
        {"course", cJSON_String, false},
        {"course_ref", cJSON_String, false},
        {"figures", cJSON_Array, false},
        {"penalties", cJSON_Object, false},
        {"seconds", cJSON_Number, false},
        {"memory_gib", cJSON_Number, false},
        {0},
    };
    const bool is_untimed = json_first(json_get(json, "sizes")) ||
                            json_first(json_get(json, "edits")) || json_get(json, "model");
    const double min_size = json_number(json, "min_size", is_untimed ? DEFAULT_LEAST_SIZE : 0);
    const double memory_gib = json_number(json, "memory_gib", DEFAULT_MEMORY_GIB);
    HostSettings settings = {
        .build = json_string(json, "build", NULL),
        .prepare = json_string(json, "prepare", NULL),
        .toolchain = json_get(json, "toolchain"),
        .cuda_build = json_string(json, "cuda_build", NULL),
        .cuda_prepare = json_string(json, "cuda_prepare", NULL),
        .run = json_get(json, "run"),
        .libraries = json_get(json, "libraries"),
        .course = json_string(json, "course", NULL),
        .course_ref = json_string(json, "course_ref", NULL),
        .figures = json_get(json, "figures"),
        .penalties = json_get(json, "penalties"),
        .fixed_interface = json_flag(json, "fixed_interface"),
        .min_size = min_size,
        .max_size =
            json_number(json, "max_size", is_untimed ? INFINITY : DEFAULT_SIZE_RANGE * min_size),
        .edits = json_get(json, "edits"),
        .model = json_get(json, "model"),
        .seconds = json_number(json, "seconds", DEFAULT_SECONDS),
    };
    if (json_check_fields(json, fields, error) && check_builds(&settings, error) &&
        (settings.run->child || error_set(error, ERROR_USAGE, "\"run\" must name the program")) &&
        check_paths(settings.run, "run", true, error) &&
        check_paths(settings.libraries, "libraries", false, error) &&
        check_toolchain(settings.toolchain, error) && check_figures(settings.figures, error) &&
        check_penalties(settings.penalties, error) &&
        read_sizes(&settings, json_get(json, "sizes"), error) &&
        check_edits(settings.edits, error) && check_model(&settings, error) &&
        check_numbers(&settings, memory_gib, error)) {
        settings.memory_bytes = memory_gib * (1 << 30);
        if (!settings.build)
            settings = host_settings_for_cuda(&settings);
        return g_memdup2(&settings, sizeof settings);
    }
    g_prefix_error(error, "in \"host\": ");
    return NULL;
}

bool host_settings_is_library(const HostSettings *settings, const char *path)
{
    g_autofree char *file = g_canonicalize_filename(path, "/");
    JSON_FOREACH (item, settings->libraries) {
        g_autofree char *library = g_canonicalize_filename(item->valuestring, "/");
        const size_t length = strlen(library);
        if (strncmp(file, library, length) == 0 && (file[length] == '/' || !file[length]))
            return true;
    }
    return false;
}
