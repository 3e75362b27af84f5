#!/bin/sh
# Runs the benchmarks behind doc/performance.md, and saves each result as JSON for doc/plot.py.
set -eu

all="exchange exchange-no-shm exchange-small-shm exchange-tcp replay-particles replay-meshing
replay-crowded auto-particles auto-meshing halo spmv collectives collectives-no-shm"

usage() {
    cat <<END
Usage: $0 [-b BUILD] [-o RESULTS] [-d DATA] [-q] [NAME...]
Runs the named benchmarks, or all of them, on an otherwise idle machine.

  -b BUILD    a built tree, whose MPI and launcher are used (default .)
  -o RESULTS  the folder for NAME.json (default BUILD/results)
  -d DATA     a folder with further input files, searched before doc/data
  -q          only check that everything runs; the times mean nothing

  exchange            two ranks, default settings
  exchange-no-shm     the same with PEXCH_SHM=off
  exchange-small-shm  messages too large for shared memory
  exchange-tcp        two ranks as two nodes, over TCP on loopback
  replay-particles    column-particles-2.pattern
  replay-meshing      motorbike-meshing-2.pattern
  replay-crowded      column-particles-8.pattern, 8 ranks on 2 cores
  auto-particles      the same as 4 nodes: auto beside each forced algorithm
  auto-meshing        likewise for motorbike-meshing-8.pattern, if DATA has it
  halo                blocks, scattered ghosts, and building plans
  spmv                pitzdaily.mtx, and the bytes that the allgather of changes saves
  collectives         the collectives and the exact sum
  collectives-no-shm  the same with PEXCH_SHM=off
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
    # shellcheck disable=SC2086 # These are lists of words.
    timeout --foreground 600 $launch -n "$ranks" "$build/pexch-bench" "$@" --json $quick </dev/null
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
    echo "  skipped: give -d a folder that holds $file" >&2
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
    *-tcp) use_tcp_between_two_nodes ;;
    auto-*) export PEXCH_RANKS_PER_NODE=2 ;;
    esac
    case $1 in
    exchange-small-shm) bench 2 exchange --sizes 1M,2M,4M,16M ;;
    exchange-tcp) bench 2 exchange --sizes 8,64,512,4k,32k,256k,2M,4M ;;
    exchange*) bench 2 exchange ;;
    replay-particles) bench_file 2 replay column-particles-2.pattern ;;
    replay-meshing) bench_file 2 replay motorbike-meshing-2.pattern ;;
    replay-crowded) bench_file 8 replay column-particles-8.pattern ;;
    auto-particles) bench_file 8 replay column-particles-8.pattern --algorithms --no-plain ;;
    auto-meshing)
        bench_file 8 replay motorbike-meshing-8.pattern --algorithms --no-plain --batches 3
        ;;
    halo) bench 2 halo ;;
    spmv) bench_file 2 spmv pitzdaily.mtx --changes ;;
    collectives*) bench 2 collectives ;;
    esac
)

samples=$(dirname "$0")/data
build=. results='' data=$samples quick=''
[ "${1-}" != --help ] || set -- -h
while getopts b:o:d:qh option; do
    case $option in
    b) build=$OPTARG ;;
    o) results=$OPTARG ;;
    d) data=$OPTARG ;;
    q) quick=--quick ;;
    h) usage && exit ;;
    *) refuse "try --help" ;;
    esac
done
shift $((OPTIND - 1))
# shellcheck disable=SC2086 # A list of words.
[ $# -gt 0 ] || set -- $all
for name; do
    echo "$all" | tr ' ' '\n' | grep -qxF -e "$name" || refuse "unknown benchmark $name; try --help"
done
[ -d "$data" ] || refuse "$data is not a folder"
[ -x "$build/pexch-bench" ] || refuse "$build holds no pexch-bench: run make, or name the tree with -b"

mpi=$(configured MPI_NAME)
launcher="$(configured MPIEXEC) $(configured MPIEXEC_FLAGS)"
results=${results:-$build/results}
mkdir -p "$results"
for variable in $(env | sed -n 's/^\(PEXCH_[A-Za-z0-9_]*\)=.*/\1/p'); do
    unset "$variable"
done

status=0
for name; do
    echo "$name" >&2
    started=$(date +%s)
    if ! measure "$name" >"$results/$name.part"; then
        cat "$results/$name.part" >&2
        echo "  failed" >&2
        rm -f "$results/$name.json"
        status=1
    elif [ -s "$results/$name.part" ]; then
        mv "$results/$name.part" "$results/$name.json"
        echo "  $(($(date +%s) - started)) s, saved in $results/$name.json" >&2
    fi
    rm -f "$results/$name.part"
done
exit "$status"
