/* code_hash.h: tells whether two binaries are the same code, whatever their sources looked like. */
#pragma once

#include <glib.h>

/* Adds what the device would execute: the loaded parts of POCL's shared libraries, PTX without its
 * comments, or else every byte. The binary is untrusted. */
void code_hash_add(GChecksum *checksum, GBytes *binary);
