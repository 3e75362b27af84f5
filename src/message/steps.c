#include "message/steps.h"

#include "base/pairwise.h"

/* How many ranks of its node a rank passes the outcome to. Among 16 nodes a leader has already sent
 * four messages and any other rank one, so none sends more than six. */
enum { LEADERS_FOLLOWERS = 2, MEMBERS_FOLLOWERS = 5 };

/* Consecutive members of this node that make up a subtree of its pairwise tree. */
typedef struct group {
    int first, size;
} group;

static int count_parts(group whole)
{
    return whole.size < PX_MOST_OPERANDS ? whole.size : PX_MOST_OPERANDS;
}

static group part_of(group whole, int index)
{
    if (whole.size <= PX_MOST_OPERANDS)
        return (group){whole.first + index, 1};
    const int stride = px_pairwise_width(whole.size) / PX_MOST_OPERANDS;
    const int start = px_pairwise_first(whole.size, index * stride);
    const int end = px_pairwise_first(whole.size, (index + 1) * stride);
    return (group){whole.first + start, end - start};
}

static int find_own_part(const px_nodes *nodes, group whole)
{
    int index = count_parts(whole) - 1;
    while (part_of(whole, index).first > nodes->my_index)
        index--;
    return index;
}

static int member(const px_nodes *nodes, int index)
{
    return px_node_member(nodes, nodes->mine, index);
}

static void append(px_rank_list *list, int rank)
{
    list->ranks[list->count++] = rank;
}

static px_rank_list heads_of_parts(const px_nodes *nodes, group whole)
{
    px_rank_list heads = {0};
    for (int i = 0; i < count_parts(whole); i++)
        append(&heads, member(nodes, part_of(whole, i).first));
    return heads;
}

static px_consensus_step *add_step(px_steps *steps, px_rank_list operands, int own)
{
    steps->n_operands += operands.count;
    steps->last = steps->last ? steps->last + 1 : steps->list;
    *steps->last = (px_consensus_step){.operands = operands, .own = own};
    return steps->last;
}

static void add_swap(px_steps *steps, px_rank_list operands, int own)
{
    px_consensus_step *step = add_step(steps, operands, own);
    for (int i = 0; i < operands.count; i++)
        if (i != own)
            append(&step->destinations, operands.ranks[i]);
}

/* The last step of a rank that leaves the rest to others. */
static void add_handover(px_steps *steps, int parent, int outcomes_source)
{
    append(&add_step(steps, (px_rank_list){1, {outcomes_source}}, -1)->destinations, parent);
}

/* A group's first member gathers from the first members of its parts. Returns the rank to which
 * this one then sends, or -1 if it is the first. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree
static int add_gathers(px_steps *steps, const px_nodes *nodes, group whole)
{
    if (whole.size == 1)
        return -1;
    const int parent = add_gathers(steps, nodes, part_of(whole, find_own_part(nodes, whole)));
    if (nodes->my_index != whole.first)
        return parent >= 0 ? parent : member(nodes, whole.first);
    add_step(steps, heads_of_parts(nodes, whole), 0);
    return -1;
}

/* The outcome goes down a heap of the group's members, whose first has n_first followers. */
static void follow_heap(px_steps *steps, const px_nodes *nodes, group whole, int n_first,
                        int parent)
{
    const int place = nodes->my_index - whole.first;
    const long long first = place == 0 ? 1 : 1 + n_first + (place - 1LL) * MEMBERS_FOLLOWERS;
    const long long end = first + (place == 0 ? n_first : MEMBERS_FOLLOWERS);
    for (long long i = first; i < end && i < whole.size; i++)
        append(&steps->followers, member(nodes, whole.first + (int)i));
    const int above = place <= n_first ? 0 : 1 + (place - 1 - n_first) / MEMBERS_FOLLOWERS;
    if (place > 0)
        add_handover(steps, parent, member(nodes, whole.first + above));
}

/* With a node map these are the nodes' leaders, and without one all ranks. */
static int leader(const px_nodes *nodes, int index)
{
    return nodes ? px_node_member(nodes, index, 0) : index;
}

/* Recursive doubling. The first leaders pair up until a power of two is left. */
static void add_butterfly(px_steps *steps, const px_nodes *nodes, int count, int own)
{
    const int width = px_pairwise_width(count), n_pairs = count - width;
    if (own < 2 * n_pairs && own % 2 == 1) {
        add_handover(steps, leader(nodes, own - 1), leader(nodes, own - 1));
        return;
    }
    if (own < 2 * n_pairs) {
        add_step(steps, (px_rank_list){2, {leader(nodes, own), leader(nodes, own + 1)}}, 0);
        append(&steps->followers, leader(nodes, own + 1));
    }
    const int place = own < 2 * n_pairs ? own / 2 : own - n_pairs;
    for (int bit = 1; bit < width; bit *= 2) {
        const px_rank_list pair = {2,
                                   {leader(nodes, px_pairwise_first(count, place & ~bit)),
                                    leader(nodes, px_pairwise_first(count, place | bit))}};
        add_swap(steps, pair, (place & bit) != 0);
    }
}

void px_steps_lay_out(px_steps *steps, const px_nodes *nodes, bool shares_memory)
{
    const group node = {0, px_node_size(nodes, nodes->mine)};
    if (nodes->count > 1) {
        const int parent = add_gathers(steps, nodes, node);
        if (parent < 0)
            add_butterfly(steps, nodes, nodes->count, nodes->mine);
        follow_heap(steps, nodes, node, LEADERS_FOLLOWERS, parent);
    } else if (shares_memory || node.size == 1) {
        const int own = find_own_part(nodes, node);
        const int parent = add_gathers(steps, nodes, part_of(node, own));
        if (parent < 0)
            add_swap(steps, heads_of_parts(nodes, node), own);
        follow_heap(steps, nodes, part_of(node, own), PX_MOST_OPERANDS - 1, parent);
    } else {
        add_butterfly(steps, NULL, node.size, nodes->my_index);
    }
}
