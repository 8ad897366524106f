// Number theory and coding, for clang without CUDA's headers.
#include "../clang_prelude.h"

__global__ void collatz(unsigned long first, int *lengths)
{
    int length = 0;
    for (unsigned long n = first + global_id(); n > 1; length++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    lengths[global_id()] = length;
}

__global__ void sieve(const unsigned *primes, int count, unsigned start, unsigned size, unsigned char *marks)
{
    for (int i = blockIdx.x; i < count; i += gridDim.x) {
        unsigned prime = primes[i];
        for (unsigned at = (prime - start % prime) % prime + threadIdx.x * prime; at < size; at += blockDim.x * prime)
            marks[at] = 1;
    }
}

__constant__ char alphabet[65] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

__global__ void base64(const unsigned char *bytes, char *text, int length)
{
    int at = 3 * global_id();
    unsigned group = 0;
    for (int i = 0; i < 3; i++)
        group = group << 8 | (at + i < length ? bytes[at + i] : 0);
    for (int i = 0; i < 4; i++)
        text[4 * global_id() + i] = at + i <= length ? alphabet[group >> (18 - 6 * i) & 63] : '=';
}

__global__ void trapezoids(const double *samples, double *areas, int count, double width)
{
    const double *own = samples + long(global_id()) * count;
    double sum = (own[0] + own[count - 1]) / 2;
    for (int i = 1; i < count - 1; i++)
        sum += own[i];
    areas[global_id()] = sum * width / (count - 1);
}
