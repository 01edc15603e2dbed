/* install.h: this copy of clgrade: its version and where its files are. */
#pragma once

const char *install_version(void);

/* A hash of the code that produces evidence. */
const char *install_build_id(void);

/* Paths under share/clgrade, lib/clgrade and the user's cache. Interned. */
const char *install_data_path(const char *relative);
const char *install_helper_path(const char *relative);
const char *install_cache_path(const char *relative);
