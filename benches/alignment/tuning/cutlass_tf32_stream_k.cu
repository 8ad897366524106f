#include "../cutlass_gemm.cuh"

KERNEL(Sm100, float, float, float, Sides<128, 64, 32>, Sides<2, 1, 1>, gemm::KernelTmaWarpSpecialized1SmSm100, 
epilogue::TmaWarpSpecialized1Sm, fusion::LinearCombination<float, float>, gemm::StreamKScheduler)
