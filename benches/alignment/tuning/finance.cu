// Library mathematics in both precisions, and calls of every kind.

__device__ __noinline__ float normal_cdf(float x) { return 0.5f * erfcf(-x * 0.70710678f); }

__global__ void black_scholes(const float *spot, const float *strike, const float *years, float2 *prices, float rate, float sigma)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float spread = sigma * sqrtf(years[i]);
    float d = (logf(spot[i] / strike[i]) + (rate + 0.5f * sigma * sigma) * years[i]) / spread;
    float discounted = strike[i] * expf(-rate * years[i]);
    float call = spot[i] * normal_cdf(d) - discounted * normal_cdf(d - spread);
    prices[i] = make_float2(call, call - spot[i] + discounted);
}

__global__ void gaussian_paths(const double2 *uniform, double *ends, double drift, double sigma)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double2 u = uniform[i];
    ends[i] *= exp(drift + sigma * sqrt(-2 * log(u.x)) * cospi(2 * u.y));
}

__global__ void seasonal(float *demand, float frequency, float growth)
{
    demand[threadIdx.x] = powf(demand[threadIdx.x], growth) * (1 + sinf(frequency * threadIdx.x));
}

__device__ float call_payoff(float spot, float strike) { return fmaxf(spot - strike, 0); }
__device__ float digital_payoff(float spot, float strike) { return spot > strike ? 1 : 0; }
__device__ float (*payoffs[2])(float, float) = {call_payoff, digital_payoff};

__global__ void settle(const float *spot, const int *kinds, float strike, float *total)
{
    atomicAdd(total, payoffs[kinds[threadIdx.x]](spot[threadIdx.x], strike));
}
