#!/bin/sh
# The processes that the drop-in may find itself in.
# shellcheck disable=SC2086 # Commands and flags are lists of words.
# shellcheck disable=SC2154 # common.sh sets the variables.
. "${abs_top_srcdir:?}/tests/dropin/common.sh"

run 0 pexch-run --help
has out 'Usage: mpiexec'
run 2 pexch-run
run 2 pexch-run --frobnicate
run 7 pexch-run -- sh -c 'exit 7'
[ ! -e stats ] || fail "a shell wrote statistics"

# In the launcher and a shell as well as the ranks.
run 0 pexch-run "$LAUNCH" 2 sh -c "'$solver' busy"
counted Barrier 20 20

# Linked, and not preloaded.
$MPICC -o linked "$sources/guests.c" $link_dropin
run 0 "$LAUNCH" 2 ./linked
counted Allreduce 200 74

$MPICC -shared -fPIC -o plugin.so "$sources/guests.c"
cc -DLOADER -o loader "$sources/guests.c" -ldl
run 0 "$LAUNCH" 2 pexch-run ./loader ./plugin.so
counted Allreduce 200 74

$MPICC -DTOOL -shared -fPIC -o tool.so "$sources/guests.c"
run 0 "$LAUNCH" 2 env LD_PRELOAD="$PWD/tool.so" PEXCH_TAKE_OVER=allreduce pexch-run "$solver" busy
matches 2 out 'the tool saw 10 barriers'
counted Allreduce 200 74

# An empty library stands for a GPU's runtime, on one rank alone.
cc -shared -o libcudart.so -x c /dev/null
# shellcheck disable=SC2016 # The inner shell expands these.
run 0 "$LAUNCH" 2 sh -c '[ "${PMI_RANK-$PMIX_RANK}" = 0 ] || export LD_PRELOAD=./libcudart.so
    exec pexch-run "$0" busy' "$solver"
passed Barrier 20 'a GPU runtime is loaded'

run 0 "$LAUNCH" 2 pexch-run "$solver" bypass
matches 1 stats 'nothing was taken over'

# shellcheck disable=SC2016
fails "$LAUNCH" 2 sh -c '[ "${PMI_RANK-$PMIX_RANK}" = 1 ] || set -- pexch-run "$@"
    exec "$@"' sh "$solver" busy
matches 1 err 'not all of the 2 ranks do'

case $MPI_NAME in mpich) other=openmpi ;; *) other=mpich ;; esac
if command -v "mpicc.$other"; then
    "mpicc.$other" -o foreign "$sources/guests.c"
    "mpicc.$other" -shared -fPIC -o foreign.so "$sources/guests.c"
    for program in ./foreign './loader ./foreign.so'; do
        fails env MPIEXEC="mpiexec.$other" MPIEXEC_FLAGS= "$LAUNCH" 2 pexch-run $program
        matches 1 err 'uses the MPI in .*, but libpexch-mpi was built with the one in'
    done
fi
