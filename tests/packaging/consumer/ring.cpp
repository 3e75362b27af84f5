// ring.c as a C++ user would write it.
#include <pexch.h>

#include <iostream>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <vector>

template <class Handle> using Owner = std::unique_ptr<Handle, void (*)(Handle *)>;

static void check(pexch_status status)
{
    if (status != PEXCH_OK)
        throw std::runtime_error(pexch_last_error());
}

static int32_t pass_around(int rank, int size)
{
    pexch_context *context = nullptr;
    check(pexch_context_create(MPI_COMM_WORLD, nullptr, &context));
    const Owner<pexch_context> context_owner(context, pexch_context_destroy);
    pexch_channel *channel = nullptr;
    check(pexch_channel_create(context, "ring", &channel));
    const Owner<pexch_channel> channel_owner(channel, pexch_channel_destroy);

    const std::vector<int32_t> values(rank + 1, rank + 1);
    const pexch_message send{(rank + 1) % size, values.data(), values.size()};
    check(pexch_exchange(channel, &send, 1, sizeof(int32_t), nullptr));

    const pexch_message received = pexch_received_from(channel, (rank + size - 1) % size);
    const auto *first = static_cast<const int32_t *>(received.data);
    int32_t sum = std::accumulate(first, first + received.count, 0);
    check(pexch_allreduce(context, &sum, &sum, 1, PEXCH_INT32, PEXCH_SUM, nullptr));
    return sum;
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    try {
        const int32_t sum = pass_around(rank, size);
        if (rank == 0)
            std::cout << "pexch " << pexch_version() << ": " << sum << '\n';
    } catch (const std::exception &error) {
        std::cerr << error.what() << '\n';
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return MPI_Finalize();
}
