/* Finds the student's line behind each recorded stack. It parses the student's binary, so it runs
 * only in a confined worker. */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "record/recording.h"
#include "worker/worker.h"

enum {
    MAX_PLACES = 8192
};

typedef struct {
    Dwarf *dwarf;
    const char *root;  /* Of the project, ending with a slash. */
    const cJSON *own;  /* Has a key for each of the student's files. */
    const char *build; /* Where the current unit was compiled. */
    bool is_direct;    /* No library's frame has been passed yet. */
    cJSON *place;
} Finder;

/* A loader such as clew gives every OpenCL function a wrapper of the same name, and CUDA's headers
 * do so for C++. */
static bool is_wrapper(const char *function, const char *file)
{
    return (function && g_str_has_prefix(function, "cl") && g_ascii_isupper(function[2])) ||
           (file && g_str_has_suffix(file, "/cuda_runtime.h"));
}

static void visit_frame(Finder *finder, const char *function, const char *file, int line)
{
    if (finder->place || is_wrapper(function, file))
        return;
    g_autofree char *path = file ? g_canonicalize_filename(file, finder->build) : NULL;
    const bool is_inside = path && g_str_has_prefix(path, finder->root);
    if (!is_inside || line <= 0 || !json_get(finder->own, path + strlen(finder->root))) {
        finder->is_direct = false;
        return;
    }
    finder->place = cJSON_CreateObject();
    json_set_string(finder->place, "path", path + strlen(finder->root));
    json_set_number(finder->place, "line", line);
    json_set_flag(finder->place, "direct", finder->is_direct);
}

static bool find_unit(Dwarf *dwarf, Dwarf_Addr address, Dwarf_Die *unit)
{
    /* clang writes no table of address ranges, so ask each unit. */
    for (Dwarf_CU *next = NULL; dwarf_get_units(dwarf, next, &next, NULL, NULL, unit, NULL) == 0;)
        if (dwarf_haspc(unit, address) > 0)
            return true;
    return false;
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(entry, name, &attribute), &value);
    return value;
}

/* One address is a frame for its function and one for each function inlined there. */
static void visit_address(Finder *finder, Dwarf_Addr address)
{
    Dwarf_Die unit;
    Dwarf_Files *files = NULL;
    Dwarf_Line *row = NULL;
    if (!find_unit(finder->dwarf, address, &unit) || dwarf_getsrcfiles(&unit, &files, NULL) != 0 ||
        !(row = dwarf_getsrc_die(&unit, address))) {
        finder->is_direct = false;
        return;
    }
    Dwarf_Attribute attribute;
    const char *build = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
    finder->build = build && g_path_is_absolute(build) ? build : finder->root;
    const char *file = dwarf_linesrc(row, NULL, NULL);
    int line = 0;
    dwarf_lineno(row, &line);

    Dwarf_Die *innermost = NULL, *scopes = NULL;
    const int count = dwarf_getscopes(&unit, address, &innermost) > 0
                          ? dwarf_getscopes_die(innermost, &scopes)
                          : 0;
    const char *function = NULL;
    for (int i = 0; i < count && !function; i++) {
        if (dwarf_tag(&scopes[i]) == DW_TAG_subprogram)
            function = dwarf_diename(&scopes[i]) ?: "";
        if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
            continue;
        visit_frame(finder, dwarf_diename(&scopes[i]), file, line);
        file = dwarf_filesrc(files, number_of(&scopes[i], DW_AT_call_file), NULL, NULL);
        line = number_of(&scopes[i], DW_AT_call_line);
    }
    visit_frame(finder, function, file, line);
    free(innermost);
    free(scopes);
}

bool operation_collect(Worker *worker G_GNUC_UNUSED, const Message *request, Message *reply,
                       GError **error G_GNUC_UNUSED)
{
    const char *path = json_string(request->json, "recording", "");
    reply->blob = file_read(path, RECORD_MAX_BYTES, NULL);
    unlink(path);
    cJSON *places = json_set(reply->json, "places", cJSON_CreateObject());
    g_auto(Descriptor) program = open(json_string(request->json, "program", ""), O_RDONLY);
    Dwarf *dwarf = reply->blob && program >= 0 ? dwarf_begin(program, DWARF_C_READ) : NULL;
    if (!dwarf)
        return true;

    g_autoptr(Recording) recording = recording_parse(reply->blob);
    for (guint i = 0; i < recording->sites->len && i < MAX_PLACES; i++) {
        const RecordedCall *site = recording->sites->pdata[i];
        const size_t frames = MIN(site->record.payload_bytes / sizeof(uint64_t), RECORD_MAX_FRAMES);
        Finder finder = {.dwarf = dwarf,
                         .root = json_string(request->json, "root", ""),
                         .own = json_get(request->json, "own_files"),
                         .is_direct = true};
        for (size_t frame = 0; frame < frames && !finder.place; frame++)
            visit_address(&finder, ((const uint64_t *)site->text)[frame]);
        g_autofree char *key = g_strdup_printf("%u", site->record.site);
        if (finder.place)
            cJSON_AddItemToObject(places, key, finder.place);
    }
    dwarf_end(dwarf);
    return true;
}
