/* cuda_words.h: comments are written in OpenCL's words, and a CUDA student reads them in CUDA's. */
#pragma once

/* For a message in the current language. */
char *cuda_words_apply(const char *message);
