// The heat equation in a periodic cube, on GPUs. A sine wave keeps its shape and decays by a known
// factor in each step, which checks the result.
#include <pexch.h>

#include <cmath>
#include <cstdio>
#include <utility>
#include <vector>

constexpr int side = 64, n_steps = 100, group = 256;
constexpr double rate = 0.125; // diffusivity * time step / spacing^2; stable up to 1/6

static void fail(const char *cause)
{
    std::fprintf(stderr, "heat: %s\n", cause);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static void check(pexch_status status)
{
    if (status != PEXCH_OK)
        fail(pexch_last_error());
}

static void check(cudaError_t error)
{
    if (error != cudaSuccess)
        fail(cudaGetErrorString(error));
}

// Steps the cells that touch a ghost, or all the others. The arrays have one layer of ghosts.
__global__ void diffuse(double *next, const double *u, int3 n, bool at_boundary)
{
    const int cell = blockIdx.x * blockDim.x + threadIdx.x;
    if (cell >= n.x * n.y * n.z)
        return;
    const int x = 1 + cell % n.x, y = 1 + cell / n.x % n.y, z = 1 + cell / n.x / n.y;
    if ((x == 1 || x == n.x || y == 1 || y == n.y || z == 1 || z == n.z) != at_boundary)
        return;
    const int row = n.x + 2, plane = row * (n.y + 2), i = x + y * row + z * plane;
    const double around =
        u[i - 1] + u[i + 1] + u[i - row] + u[i + row] + u[i - plane] + u[i + plane];
    next[i] = u[i] + rate * (around - 6 * u[i]);
}

// Calls visit(index in the array, value of the first wave) for each cell that the block owns.
template <typename Visit> static void for_each_cell(const pexch_block &block, Visit visit)
{
    const int64_t *n = block.extent, *start = block.start;
    for (int64_t z = 0; z < n[2]; z++)
        for (int64_t y = 0; y < n[1]; y++)
            for (int64_t x = 0; x < n[0]; x++)
                visit(x + 1 + (n[0] + 2) * (y + 1 + (n[1] + 2) * (z + 1)),
                      std::sin(2 * M_PI / side * (start[0] + x + start[1] + y + start[2] + z)));
}

// The ranks of a node take its GPUs in turn.
static void choose_gpu()
{
    MPI_Comm node;
    int node_rank, n_gpus;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &node_rank);
    MPI_Comm_free(&node);
    check(cudaGetDeviceCount(&n_gpus));
    check(cudaSetDevice(node_rank % n_gpus));
}

// Takes the values to the GPU, through all steps, and back.
static void solve(pexch_plan *halo, int3 n, std::vector<double> &values)
{
    const size_t bytes = values.size() * sizeof(double);
    const int n_groups = n.x * n.y * n.z / group + 1;
    cudaStream_t stream;
    double *u, *next;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(cudaMalloc(&u, bytes));
    check(cudaMalloc(&next, bytes));
    check(cudaMemcpyAsync(u, values.data(), bytes, cudaMemcpyHostToDevice, stream));
    check(pexch_plan_set_stream(halo, stream));

    for (int step = 0; step < n_steps; step++) {
        const pexch_field field = {u, PEXCH_DOUBLE, PEXCH_FIELD_DEVICE, 1, 0, values.size()};
        pexch_request *request;
        check(pexch_plan_update(halo, &field, 1, &request));
        diffuse<<<n_groups, group, 0, stream>>>(next, u, n, false); // while the ghosts travel
        check(pexch_wait(&request));
        diffuse<<<n_groups, group, 0, stream>>>(next, u, n, true);
        check(cudaGetLastError());
        std::swap(u, next);
    }

    check(cudaMemcpyAsync(values.data(), u, bytes, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    check(pexch_plan_set_stream(halo, nullptr));
    check(cudaFree(u));
    check(cudaFree(next));
    check(cudaStreamDestroy(stream));
}

int main(int argc, char **argv)
{
    int rank, n_ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &n_ranks);
    choose_gpu();

    pexch_grid grid = {};
    grid.dims = 3;
    grid.flags = PEXCH_GRID_FACES_ONLY;
    for (int axis = 0; axis < grid.dims; axis++) {
        grid.extent[axis] = side;
        grid.ghost_low[axis] = grid.ghost_high[axis] = 1;
        grid.periodic[axis] = true;
    }
    pexch_context *context;
    pexch_block block;
    pexch_plan *halo;
    check(pexch_context_create(MPI_COMM_WORLD, nullptr, &context));
    check(pexch_grid_split(&grid, n_ranks, rank, &block));
    check(pexch_plan_create_grid(context, "heat", &grid, &block, 1, &halo));

    const int3 n = make_int3(block.extent[0], block.extent[1], block.extent[2]);
    std::vector<double> values((n.x + 2) * (n.y + 2) * (n.z + 2));
    for_each_cell(block, [&](int64_t i, double wave) { values[i] = wave; });
    solve(halo, n, values);

    const double decay = std::pow(1 - 6 * rate * (1 - std::cos(2 * M_PI / side)), n_steps);
    double squares = 0, total;
    for_each_cell(
        block, [&](int64_t i, double wave) { squares += std::pow(values[i] - decay * wave, 2); });
    check(pexch_allreduce(context, &squares, &total, 1, PEXCH_DOUBLE, PEXCH_SUM, nullptr));
    const double error = std::sqrt(total / (side * side * side));
    if (rank == 0)
        std::printf("amplitude %.6f after %d steps, error %.1e\n", decay, n_steps, error);

    pexch_plan_destroy(halo);
    pexch_context_destroy(context);
    MPI_Finalize();
    return error < 1e-12 ? 0 : 1;
}
