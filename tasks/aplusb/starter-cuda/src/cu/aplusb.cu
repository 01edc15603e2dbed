// Add two arrays: c[i] = a[i] + b[i] for every i below n.
// Replace the dots with four arguments: a, b, c and n. Then run `clgrade check`.
__global__ void aplusb(...)
{
}
