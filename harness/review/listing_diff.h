/* listing_diff.h: the difference between two listings of code. */
#pragma once

/* Compiled code, as hunks in the unified format, which the caller frees. One new instruction
 * renumbers all later values, so lines that differ only in those numbers count as changed only if
 * nothing else has. */
char *listing_diff(const char *old, const char *new);

/* Every line of both, after a "-", a "+" or a space. */
char *listing_diff_whole(const char *old, const char *new);
