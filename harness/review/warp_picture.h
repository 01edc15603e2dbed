/* warp_picture.h: one request of a warp, drawn in text. The caller frees it. */
#pragma once

#include "estimate/virtual_results.h"

char *warp_picture_sectors(const CostExample *example);
char *warp_picture_banks(const CostExample *example);
char *warp_picture_turns(const CostExample *example);
char *warp_picture_ways(const CostExample *example);
