// Counts the steps before a point escapes the Mandelbrot set.
// The loop has two exits, and threads of one warp leave it at different times.
__global__ void mandelbrot(const float2 *points, int *steps, int count, int limit)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count)
        return;

    float2 c = points[i];
    float x = 0.0f, y = 0.0f;
    int step = 0;
#pragma unroll 1
    while (step < limit && x * x + y * y < 4.0f) {
        float next_x = x * x - y * y + c.x;
        y = 2.0f * x * y + c.y;
        x = next_x;
        step++;
    }
    steps[i] = step;
}
