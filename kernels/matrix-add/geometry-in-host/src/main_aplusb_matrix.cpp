// Only the parts of a host program that clgrade reads.
#include "kernels/defines.h"

void run()
{
    gpu::Context context = activateContext(device, gpu::Context::TypeOpenCL);
    const unsigned int width = 4096, height = 2048;
    gpu::WorkSize by_rows(GROUP_SIZE, height);
    add_aplusb_matrix_bad.exec(by_rows, a_gpu, b_gpu, c_gpu, width);
    add_aplusb_matrix_good.exec(gpu::WorkSize(GROUP_SIZE, width * height), a_gpu, b_gpu, c_gpu);
}
