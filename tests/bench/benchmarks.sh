#!/bin/sh
# pexch-bench halo and collectives. Both end the job on a wrong result, from pexch or a baseline.
. "${top_srcdir:?}/tests/bench/checks"

bench 2 halo --json
prints 2 '"side": (16|32), "width": 1,.*"target": 4,.*"expert_target": 1\.1'
prints 3 '"ghosts": (128|1024|8192), "by_hand_us".*"target": 1\.[125]'
prints 5 '"plan": "(grid|ghosts|ids|lists|csr)"'
divides ratio packing_us pexch_us subarrays_us
divides expert_ratio expert_us pexch_us
divides ratio by_hand_us pexch_us
divides factor tenfold_us build_us

# Each of the expert's loops, with one neighbour and with two, and blocks no wider than their halo.
bench 1 halo --blocks 2,5 --width 2 --ghosts 1 --building 1
prints 2 '^ +[25] +2( +[0-9.]+){5,6} +- +[0-9.]+ +-$'
bench 2 halo --blocks 3,7 --width 3
prints 0 'scattered|build'
bench 3 halo --blocks 9 --width 4 --ghosts 33
prints 1 '^ +33( +[0-9.]+){3,4} +-$'
ends_with 2 1 halo --blocks 2 --width 3
complains '--width 3 is more than the side'

bench 2 collectives --json
prints 18 '"collective": "(allreduce|reduce|bcast|gather|allgather|scatter)"'
prints 1 '"allreduce", "bytes": 8,.*"target": 2\.5}'
prints 3 '"bytes": 512,.*"target": 1\.5}'
prints 3 '"magnitudes"'
divides ratio mpi_us pexch_us
divides factor pexch_us plain_us

bench 3 collectives --sizes 20
prints 6 '^[a-z]+ +24 B( +[0-9.]+){3} +-$'
ends_with 2 1 collectives --only scan
complains 'sum_exact, not "scan"'

export PEXCH_SHM=off
bench 2 collectives --only BCast --sizes 512,32k
prints 1 '^bcast +512 B.* -$'
prints 1 '^bcast +32 KiB.* 0\.90$'
prints 0 'gather|exact'
