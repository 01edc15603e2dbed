/* region.h: one buffer in memory that clgrade shares with a worker. Guard bands on both sides make
 * a small overrun harmless and visible. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum {
    REGION_GUARD_BYTES = 16 << 10,
};

/* What outputs and guards hold until a kernel writes to them. Not a NaN, which could be right. */
#define REGION_POISON 0xDEC1A5E7U

typedef struct {
    int descriptor;
    char *base;
    size_t size;
    size_t offset; /* Of the data. */
    guint32 *data;
    size_t length;
} Region;

/* Regions in different slots start at different offsets, lest they compete for cache sets. */
Region *region_new(size_t length, int slot, GError **error);

/* Maps another process's region, between inaccessible margins. Takes the descriptor. */
Region *region_open(int descriptor, size_t length, int slot, GError **error);

void region_poison(guint32 *words, size_t count);

void region_poison_guards(Region *region);

/* Finds the overwritten guard element nearest to the data, and repairs the guards. */
bool region_find_overrun(Region *region, gint64 *index);

/* Zeroed memory of this process's own, as quick to fill as a region. For g_free. */
void *region_private_memory(size_t bytes);

void region_free(Region *region);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Region, region_free)
