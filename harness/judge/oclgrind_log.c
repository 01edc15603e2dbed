#include "judge/oclgrind_log.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

enum {
    MAX_FINDINGS = 20,
};

/* A global address is a buffer's number in the top 16 bits and an offset below them. */
static const double buffer_span = 0x1p48;

static const char *kind_of(const char *headline)
{
    static const struct {
        const char *part, *kind;
    } kinds[] = {
        {"Invalid read of size", "out-of-bounds"},
        {"Invalid write of size", "out-of-bounds"},
        {"exceeds static array size", "out-of-bounds"},
        {"not aligned", "misaligned"},
        {"Unaligned address", "misaligned"},
        {"data race at", "race"},
        {"Work-group divergence detected", "barrier"},
        {"Work-item finished without waiting", "barrier"},
        {"ninitialized", "uninitialised"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (strstr(headline, kinds[i].part))
            return kinds[i].kind;
    return NULL;
}

static void read_address(cJSON *finding, const char *headline, const cJSON *addresses)
{
    static const char *const spaces[] = {"global", "local", "private", "constant"};
    for (size_t i = 0; i < G_N_ELEMENTS(spaces); i++)
        if (strstr(headline, spaces[i]))
            json_set_string(finding, "space", spaces[i]);
    const char *digits = strstr(headline, "address 0x");
    if (!digits || json_string_is(finding, "space", "local") ||
        json_string_is(finding, "space", "private"))
        return;
    const guint64 address = g_ascii_strtoull(digits + strlen("address 0x"), NULL, 16);
    int buffer = 0;
    JSON_FOREACH (start, addresses) {
        const double base = cJSON_GetNumberValue(start);
        /* A negative index borrows from the buffer's number. */
        const gint64 offset = base >= 0 && base < 0x1p63 ? address - (guint64)base : G_MAXINT64;
        if (fabs((double)offset) < buffer_span / 2) {
            json_set_number(finding, "buffer", buffer);
            json_set_number(finding, "index", floor(offset / 4.0));
        }
        buffer++;
    }
}

static void read_item(cJSON *finding, const char *key, const char *line)
{
    const char *global = strstr(line, "Global(");
    guint64 id[3] = {0};
    char *at = global ? (char *)global + strlen("Global") : NULL;
    for (int i = 0; at && i < 3 && (*at == '(' || *at == ','); i++)
        id[i] = g_ascii_strtoull(at + 1, &at, 10);
    if (id[2])
        json_set_printf(finding, key, "(%lu, %lu, %lu)", id[0], id[1], id[2]);
    else if (id[1])
        json_set_printf(finding, key, "(%lu, %lu)", id[0], id[1]);
    else if (global)
        json_set_printf(finding, key, "%lu", id[0]);
}

/* Quoted source and IR are indented further, so a student's text never matches here. */
static void read_detail(cJSON *finding, const char *line)
{
    if (g_str_has_prefix(line, "\tKernel:")) {
        g_autofree char *name = text_shorten(line + strlen("\tKernel:"), 256);
        json_set_string(finding, "kernel", g_strstrip(name));
    } else if (g_str_has_prefix(line, "\tAt line ")) {
        json_set_number(finding, json_get(finding, "line") ? "other_line" : "line",
                        MIN(g_ascii_strtoull(line + strlen("\tAt line "), NULL, 10), G_MAXINT32));
    } else if (g_str_has_prefix(line, "\tEntity:") || g_str_has_prefix(line, "\tFirst entity:")) {
        read_item(finding, "item", line);
    } else if (g_str_has_prefix(line, "\tSecond entity:")) {
        read_item(finding, "other_item", line);
    } else if (g_str_has_prefix(line, "\tOnly ")) {
        char *rest = NULL;
        json_set_number(finding, "arrived", g_ascii_strtoull(line + strlen("\tOnly "), &rest, 10));
        if (g_str_has_prefix(rest, " out of "))
            json_set_number(finding, "group",
                            g_ascii_strtoull(rest + strlen(" out of "), NULL, 10));
    }
}

static bool is_same_cause(const cJSON *left, const cJSON *right)
{
    return json_string_is(left, "kind", json_string(right, "kind", "")) &&
           json_string_is(left, "kernel", json_string(right, "kernel", NULL)) &&
           (json_number(left, "line", 0) == json_number(right, "line", 0) ||
            json_number(left, "other_line", -1) == json_number(right, "line", 0));
}

static void add_finding(cJSON *findings, cJSON *finding)
{
    for (cJSON *known = findings->child; known; known = known->next) {
        if (!is_same_cause(known, finding))
            continue;
        /* Findings of an earlier run have been given their shape. */
        const bool is_same_run = !json_get(known, "shape");
        if (is_same_run && !json_string_is(known, "item", json_string(finding, "item", NULL)))
            json_set_flag(known, "several_items", true);
        if (is_same_run && json_string_is(known, "access", "read") &&
            json_string_is(finding, "access", "write"))
            cJSON_ReplaceItemViaPointer(findings, known, finding);
        else
            cJSON_Delete(finding);
        return;
    }
    if (cJSON_GetArraySize(findings) < MAX_FINDINGS)
        cJSON_AddItemToArray(findings, finding);
    else
        cJSON_Delete(finding);
}

static cJSON *start_finding(const char *headline, const cJSON *addresses)
{
    const char *kind = kind_of(headline);
    if (!kind)
        return NULL;
    cJSON *finding = cJSON_CreateObject();
    g_autofree char *detail = text_shorten(headline, 200);
    json_set_string(finding, "kind", kind);
    json_set_string(finding, "detail", detail);
    if (g_str_has_prefix(headline, "Invalid write") || g_str_has_prefix(headline, "Write-write"))
        json_set_string(finding, "access", "write");
    else if (g_str_has_prefix(headline, "Invalid read") || g_str_has_prefix(headline, "Read-write"))
        json_set_string(finding, "access", "read");
    read_address(finding, headline, addresses);
    return finding;
}

bool oclgrind_log_parse(const char *log, const cJSON *addresses, cJSON *findings)
{
    bool completed = true;
    cJSON *finding = NULL;
    for (const char *at = log; *at; at += *at == '\n') {
        g_autofree char *line = g_strndup(at, strcspn(at, "\n"));
        at += strlen(line);
        if (*line == '\t' && finding)
            read_detail(finding, line);
        if (*line == '\t')
            continue;
        if (finding)
            add_finding(findings, finding);
        finding = start_finding(line, addresses);
        completed &= !g_str_has_prefix(line, "OCLGRIND FATAL ERROR");
    }
    if (finding)
        add_finding(findings, finding);
    return completed;
}
