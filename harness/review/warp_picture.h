/* warp_picture.h: one request of a warp, drawn in text. The caller frees it. */
#pragma once

#include "base/json.h"

/* example is a site's, as judge/warps.h describes it. */
char *warp_picture_sectors(const cJSON *example);
char *warp_picture_banks(const cJSON *example);
char *warp_picture_turns(const cJSON *example);
char *warp_picture_ways(const cJSON *example);
