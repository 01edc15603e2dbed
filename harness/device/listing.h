/* listing.h: compiled code as text, without comments and with the source's names replaced, so that
 * two listings differ only where the code does. The caller frees the text. */
#pragma once

char *listing_from_ir(const char *ir);
char *listing_from_ptx(const char *ptx);
