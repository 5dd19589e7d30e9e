#ifndef KEYFOLD_TESTS_C_DEVICE_H
#define KEYFOLD_TESTS_C_DEVICE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The same items give the same copy, which lasts until copy_all_back. */
void* copy_to_device(void* items, size_t bytes);
void copy_all_back(void);

#ifdef __cplusplus
}
#endif

#endif
