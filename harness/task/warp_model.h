/* warp_model.h: the GPU that the simulated counts rest on, and that their pictures draw. */
#pragma once

enum {
    WARP_LANES = 32,
    WARP_SECTOR_BYTES = 32,
    WARP_BANKS = 32,
    WARP_BANK_BYTES = 4,
};
