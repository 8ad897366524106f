// Rendering and geometry: textures, a traversal stack, calls and library mathematics.

__global__ void march_volume(cudaTextureObject_t volume, cudaTextureObject_t palette, unsigned *pixels, float3 step, int steps)
{
    float3 at = {threadIdx.x / 256.0f, blockIdx.x / 256.0f, 0};
    float red = 0, green = 0, blue = 0, clear = 1;
    for (int i = 0; i < steps && clear > 0.02f; i++) {
        float4 colour = tex1D<float4>(palette, tex3D<float>(volume, at.x, at.y, at.z));
        red += clear * colour.x;
        green += clear * colour.y;
        blue += clear * colour.z;
        clear *= 1 - colour.w;
        at = {at.x + step.x, at.y + step.y, at.z + step.z};
    }
    auto encode = [](float linear) { return (unsigned)(255 * __saturatef(__powf(linear, 0.4545f))); };
    pixels[blockIdx.x * 256 + threadIdx.x] = encode(red) | encode(green) << 8 | encode(blue) << 16;
}

struct Ray {
    float3 origin, direction;
};

struct Node {
    float4 sphere;
    int left, right;
};

__device__ __noinline__ float hit_distance(Ray ray, float4 sphere)
{
    float x = sphere.x - ray.origin.x, y = sphere.y - ray.origin.y, z = sphere.z - ray.origin.z;
    float along = x * ray.direction.x + y * ray.direction.y + z * ray.direction.z;
    float gap = along * along - x * x - y * y - z * z + sphere.w * sphere.w;
    return gap < 0 ? INFINITY : along - sqrtf(gap);
}

__global__ void trace(const Ray *rays, const Node *nodes, int *hits)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x, stack[32], depth = 0, winner = -1;
    float nearest = INFINITY;
    stack[depth++] = 0;
    while (depth) {
        int index = stack[--depth];
        Node node = nodes[index];
        float distance = hit_distance(rays[i], node.sphere);
        if (distance >= nearest)
            continue;
        if (node.left < 0) {
            nearest = distance;
            winner = index;
        } else {
            stack[depth++] = node.left;
            stack[depth++] = node.right;
        }
    }
    hits[i] = winner;
}

__global__ void to_spherical(const float3 *points, float3 *out)
{
    float3 p = points[threadIdx.x];
    float radius = norm3df(p.x, p.y, p.z);
    out[threadIdx.x] = {log1pf(radius), atan2f(p.y, p.x), acosf(p.z / radius)};
}

__global__ void mercator(double *latitudes) { latitudes[threadIdx.x] = atanh(sin(latitudes[threadIdx.x])); }
