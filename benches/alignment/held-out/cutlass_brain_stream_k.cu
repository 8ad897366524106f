#include "../cutlass_gemm.cuh"

KERNEL(Sm100, Brain, float, Brain, Sides<256, 128, 64>, Sides<2, 2, 1>, gemm::KernelTmaWarpSpecialized2SmSm100,
       epilogue::TmaWarpSpecialized2Sm, fusion::LinCombEltAct<epilogue::thread::HardSwish, Brain, float>, gemm::StreamKScheduler)
