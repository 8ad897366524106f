// What the clang kernels need in place of CUDA's headers.
#pragma once

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))

#include <__clang_cuda_builtin_vars.h>

__device__ inline int global_id() { return blockIdx.x * blockDim.x + threadIdx.x; }
