#!/bin/sh
# Runs the benchmarks behind doc/performance.md, and saves each result as JSON for doc/plot.py.
set -eu

usual="solve solve-no-shm exchange exchange-no-shm exchange-tcp known known-no-shm known-tcp
replay-particles replay-meshing halo halo-no-shm halo-tcp staggered deposit shared transpose
transpose-no-shm allreduce allreduce-no-shm dropin"
all="$usual exchange-small-shm replay-crowded auto-particles auto-meshing building staggered-no-shm
shared-no-shm spmv collectives collectives-no-shm dropin-tcp"

usage() {
    cat <<END
Usage: $0 [-b BUILD] [-o RESULTS] [-d DATA] [-r RUNS] [-q] [NAME...]
Runs the named benchmarks on an otherwise idle machine. Without a name it runs those not marked *.

  -b BUILD    a built tree, whose MPI and launcher are used (default .)
  -o RESULTS  the folder for NAME.RUN.json (default BUILD/results)
  -d DATA     a folder with further input files, searched before doc/data
  -r RUNS     how often to run each benchmark (default 7, and 1 with -q)
  -q          only check that everything runs; the times mean nothing

  solve               conjugate gradients on pitzdaily.mtx, at three sizes
  exchange            unknown sizes
  known               known sizes, beside MPI and bare shared memory
  halo                blocks and lists of ghosts
  deposit             a combination on a grid
  staggered           a halo of five fields on a staggered grid
  shared              sums over the nodes that elements share
  transpose           transposes between pencils
  allreduce           sums of doubles
  dropin              MPI's collectives under pexch-run
  replay-particles    column-particles-2.pattern
  replay-meshing      motorbike-meshing-2.pattern
  replay-crowded *    column-particles-8.pattern, 8 ranks on 2 cores; slow under MPICH, which spins
  auto-particles *    the same as 4 nodes: auto beside each forced algorithm
  auto-meshing *      the same for motorbike-meshing-8.pattern, if DATA has it
  exchange-small-shm *  messages too large for shared memory
  building *          building each kind of plan
  spmv *              pitzdaily.mtx, and the bytes that the allgather of changes saves
  collectives *       every collective, and the exact sum

Unless the list says otherwise, these run on two ranks with default settings. A suffix changes that:

  -no-shm   PEXCH_SHM=off: solve, exchange, known, halo, transpose, allreduce,
            staggered *, shared *, collectives *
  -tcp      two nodes, over TCP on loopback: exchange, known, halo, dropin *
END
}

refuse() {
    echo "$0: $1" >&2
    exit 2
}

configured() {
    sed -n "s/^$1 = //p" "$build/Makefile"
}

# Usage: bench RANKS ARGUMENT...
# Two ranks get a core each. More share the first two cores that this shell may use.
bench() {
    ranks=$1
    shift
    if [ "$ranks" -eq 2 ]; then
        launch="$launcher --bind-to core"
    else
        cores=$(taskset -cp $$ | sed 's/.*: //' | tr , '\n' |
            awk -F- '{ for (core = $1; core <= $NF; core++) print core }' | head -n 2 | paste -sd,)
        launch="taskset -c $cores $launcher --bind-to none"
    fi
    # Many short runs say more than a long one, as the machine's state drifts.
    # shellcheck disable=SC2086 # These are lists of words.
    timeout --foreground 600 $launch -n "$ranks" ${preload:+"$preload"} "$build/pexch-bench" "$@" --json \
        ${quick:---batches $batches --batch-ms 4} </dev/null
}

# Usage: bench_file RANKS COMMAND FILE ARGUMENT...
bench_file() {
    ranks=$1 command=$2 file=$3
    shift 3
    for folder in "$data" "$samples"; do
        if [ -f "$folder/$file" ]; then
            bench "$ranks" "$command" "$folder/$file" "$@"
            return
        fi
    done
    echo "skipped: give -d a folder that holds $file" >&2
}

use_tcp_between_two_nodes() {
    if [ "$mpi" = openmpi ]; then
        export OMPI_MCA_pml=ob1 OMPI_MCA_btl=tcp,self OMPI_MCA_btl_tcp_if_include=lo
        export PEXCH_RANKS_PER_NODE=1
    else
        export MPIR_CVAR_NUM_CLIQUES=2 UCX_TLS=tcp,self UCX_NET_DEVICES=lo
    fi
}

# In a subshell, so that settings end with their benchmark.
measure() (
    case $1 in
    *-no-shm) export PEXCH_SHM=off ;;
    *-small-shm) export PEXCH_SHM_SIZE=1MiB ;;
    dropin) preload=$build/pexch-run ;;
    dropin-tcp) preload=$build/pexch-run && use_tcp_between_two_nodes ;;
    *-tcp) use_tcp_between_two_nodes ;;
    auto-*) export PEXCH_RANKS_PER_NODE=2 ;;
    esac
    case $1 in
    *-meshing) batches=1 ;;
    solve* | exchange* | dropin* | collectives*) batches=3 ;;
    *) batches=5 ;;
    esac
    case $1 in
    solve*) bench_file 2 solve pitzdaily.mtx --rows 500,5000,100000 ;;
    exchange) bench 2 exchange --sizes 8,4k,256k,16M ;;
    exchange-no-shm) bench 2 exchange --sizes 8,4k,256k,2M ;;
    exchange-small-shm) bench 2 exchange --sizes 2M,4M,16M ;;
    exchange-tcp) bench 2 exchange --sizes 8,4k,256k ;;
    known) bench 2 known --sizes 8,8k,128k,16M ;;
    known-no-shm) bench 2 known --sizes 8,8k,1M ;;
    known-tcp) bench 2 known --sizes 8,8k,16k,32k,65024,64k ;;
    replay-particles) bench_file 2 replay column-particles-2.pattern ;;
    replay-meshing) bench_file 2 replay motorbike-meshing-2.pattern ;;
    replay-crowded) bench_file 8 replay column-particles-8.pattern ;;
    auto-particles) bench_file 8 replay column-particles-8.pattern --algorithms --no-plain ;;
    auto-meshing) bench_file 8 replay motorbike-meshing-8.pattern --algorithms --no-plain ;;
    halo) bench 2 halo --blocks 16,32 --ghosts 16,128,8192,262144 ;;
    # A ghost has 8 bytes. MPI's eager limits lie between 504 and 512 ghosts (Open MPI) and between
    # 1016 and 1040 (MPICH). Over TCP, Open MPI's lies between 8128 and 8192.
    halo-no-shm) bench 2 halo --ghosts 16,128,504,512,1016,1040,8192,65536,524288 ;;
    halo-tcp) bench 2 halo --ghosts 1024,2048,4096,8128,8192 ;;
    building) bench 2 halo --building 10000 ;;
    transpose) bench 2 transpose --sides 24,120 ;;
    transpose-no-shm) bench 2 transpose --sides 120 ;;
    staggered* | shared* | deposit) bench 2 "${1%-no-shm}" ;;
    dropin*) bench 2 dropin --sizes 8,4k,256k,2M ;;
    spmv) bench_file 2 spmv pitzdaily.mtx --changes ;;
    collectives*) bench 2 collectives ;;
    allreduce*) bench 2 collectives --only allreduce --sizes 8,4k,256k ;;
    esac
)

samples=$(dirname "$0")/data
build=. results='' data=$samples quick='' runs='' preload=''
[ "${1-}" != --help ] || set -- -h
while getopts b:o:d:r:qh option; do
    case $option in
    b) build=$OPTARG ;;
    o) results=$OPTARG ;;
    d) data=$OPTARG ;;
    r) runs=$OPTARG ;;
    q) quick=--quick runs=${runs:-1} ;;
    h) usage && exit ;;
    *) refuse "try --help" ;;
    esac
done
shift $((OPTIND - 1))
runs=${runs:-7}
[ "$runs" -ge 1 ] 2>/dev/null || refuse "-r must be a number from 1, not $runs"
for name; do
    echo "$all" | tr ' ' '\n' | grep -qxF -e "$name" || refuse "unknown benchmark $name; try --help"
done
[ -d "$data" ] || refuse "$data is not a folder"
[ -x "$build/pexch-bench" ] || refuse "$build holds no pexch-bench: run make, or name the tree with -b"

mpi=$(configured MPI_NAME)
# shellcheck disable=SC2086 # A list of words.
[ $# -gt 0 ] || set -- $usual
launcher="$(configured MPIEXEC) $(configured MPIEXEC_FLAGS)"
results=${results:-$build/results}
mkdir -p "$results"
for variable in $(env | sed -n 's/^\(PEXCH_[A-Za-z0-9_]*\)=.*/\1/p'); do
    unset "$variable"
done

for name; do
    rm -f "$results/$name".*.json
done

# The benchmarks take turns, so that each meets the machine in several states.
status=0
for run in $(seq "$runs"); do
    for name; do
        saved=$results/$name.$run.json
        started=$(date +%s)
        if ! measure "$name" >"$saved.part"; then
            cat "$saved.part" >&2
            echo "$name, run $run of $runs: failed" >&2
            status=1
        elif [ -s "$saved.part" ]; then
            mv "$saved.part" "$saved"
            echo "$name, run $run of $runs: $(($(date +%s) - started)) s" >&2
        fi
        rm -f "$saved.part"
    done
done
echo "The results are in $results." >&2
exit "$status"
