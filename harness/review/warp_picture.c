#include "review/warp_picture.h"

#include "base/language.h"

enum {
    SHOWN_LANES = 8,
    SHOWN_SECTORS = 5,
    LABEL_WIDTH = 10,
};

/* The active lanes, in order. */
typedef struct {
    int count;
    guint64 lane[WARP_LANES], offset[WARP_LANES], size;
} Lanes;

static Lanes read_lanes(const CostExample *example)
{
    Lanes lanes = {.size = CLAMP(example->size, 1, G_MAXUINT32)};
    for (int lane = 0; lane < WARP_LANES; lane++) {
        if (example->lanes[lane] >= 0) {
            lanes.lane[lanes.count] = lane;
            lanes.offset[lanes.count++] = MIN(example->lanes[lane], G_MAXUINT32);
        }
    }
    return lanes;
}

static void start_row(GString *out, const char *label)
{
    const int padding = LABEL_WIDTH - (int)g_utf8_strlen(label, -1);
    g_string_append_printf(out, "%s%s%*s", out->len ? "\n" : "", label, MAX(padding, 1), "");
}

static void append_row(GString *out, const char *label, const Lanes *lanes, const guint64 *values,
                       guint64 unit, guint64 period)
{
    guint64 widest = WARP_LANES;
    for (int i = 0; i < MIN(lanes->count, SHOWN_LANES); i++)
        widest = MAX(widest, lanes->offset[i]);
    const int width = g_snprintf(NULL, 0, "%lu", widest);
    start_row(out, label);
    for (int i = 0; i < MIN(lanes->count, SHOWN_LANES); i++)
        g_string_append_printf(out, "%s%*lu", i ? "  " : "", width, values[i] / unit % period);
    if (lanes->count > SHOWN_LANES)
        g_string_append(out, "  …");
}

static GString *start_picture(const Lanes *lanes)
{
    GString *out = g_string_new(NULL);
    append_row(out, _("lane"), lanes, lanes->lane, 1, WARP_LANES);
    append_row(out, _("byte"), lanes, lanes->offset, 1, G_MAXUINT64);
    return out;
}

static bool is_used(const Lanes *lanes, guint64 word_start)
{
    for (int i = 0; i < lanes->count; i++)
        if (lanes->offset[i] < word_start + WARP_BANK_BYTES &&
            word_start < lanes->offset[i] + lanes->size)
            return true;
    return false;
}

/* The first lane that touches the same unit of memory as lane i. */
static int first_in_unit(const Lanes *lanes, int i, guint64 unit)
{
    int first = 0;
    while (lanes->offset[first] / unit != lanes->offset[i] / unit)
        first++;
    return first;
}

char *warp_picture_sectors(const CostExample *example)
{
    const Lanes lanes = read_lanes(example);
    GString *out = start_picture(&lanes);
    append_row(out, _("sector"), &lanes, lanes.offset, WARP_SECTOR_BYTES, G_MAXUINT64);
    start_row(out, _("moved"));
    for (int i = 0, shown = 0; i < lanes.count && shown < SHOWN_SECTORS; i++) {
        if (first_in_unit(&lanes, i, WARP_SECTOR_BYTES) != i)
            continue;
        const guint64 start = lanes.offset[i] / WARP_SECTOR_BYTES * WARP_SECTOR_BYTES;
        g_string_append_c(out, '[');
        for (guint64 word = start; word < start + WARP_SECTOR_BYTES; word += WARP_BANK_BYTES)
            g_string_append_c(out, is_used(&lanes, word) ? '#' : '.');
        g_string_append(out, "] ");
        shown++;
    }
    g_string_append(out, example->cost > SHOWN_SECTORS ? "… " : "");
    g_string_append(out, _("(# is used)"));
    return g_string_free(out, false);
}

char *warp_picture_banks(const CostExample *example)
{
    const Lanes lanes = read_lanes(example);
    GString *out = start_picture(&lanes);
    append_row(out, _("bank"), &lanes, lanes.offset, WARP_BANK_BYTES, WARP_BANKS);
    int queue[WARP_BANKS] = {0};
    for (int i = 0; i < lanes.count; i++)
        queue[lanes.offset[i] / WARP_BANK_BYTES % WARP_BANKS] +=
            first_in_unit(&lanes, i, WARP_BANK_BYTES) == i;
    start_row(out, _("per bank"));
    for (int bank = 0; bank < WARP_BANKS; bank++) {
        if (queue[bank])
            g_string_append_printf(out, "%d ", queue[bank]);
        else
            g_string_append(out, ". ");
    }
    return g_strchomp(g_string_free(out, false));
}

char *warp_picture_turns(const CostExample *example)
{
    const Lanes lanes = read_lanes(example);
    GString *out = start_picture(&lanes);
    guint64 turn[WARP_LANES] = {0};
    for (int i = 0; i < lanes.count; i++)
        for (int before = 0; before <= i; before++)
            turn[i] += lanes.offset[before] == lanes.offset[i];
    append_row(out, _("turn"), &lanes, turn, 1, G_MAXUINT64);
    return g_string_free(out, false);
}

char *warp_picture_ways(const CostExample *example)
{
    const Lanes lanes = read_lanes(example);
    GString *out = g_string_new(NULL);
    start_row(out, _("lane"));
    g_string_append(out, "0       8       16      24");
    for (guint64 way = 0; way < 2; way++) {
        start_row(out, way ? _("other way") : _("one way"));
        char row[] = "................................";
        for (int i = 0; i < lanes.count; i++)
            row[lanes.lane[i]] = lanes.offset[i] == way ? '#' : '.';
        g_string_append(out, row);
    }
    return g_string_free(out, false);
}
