#!/bin/sh
# pexch-bench known, the plans and collectives. Each ends the job on a wrong result, from pexch or a baseline.
. "${top_srcdir:?}/tests/bench/checks"

# The sizes at which bare shared memory leaves its line, and starts a further piece.
bench 2 known --json --sizes 8,56,57,65537,128k,5M
prints 1 '"bytes": 131072,.*"target": null,.*"bare_target": 0\.9'
prints 1 '"bytes": 5242880,.*"target": 0\.9[45].*"bare_target": null'
divides ratio nonblocking_us pexch_us persistent_us alltoallv_us
divides bare_ratio bare_us pexch_us
# The middle rank is its own partner.
bench 3 known --sizes 1,200k
prints 2 'B( +[0-9.]+){5} +-( +[0-9.]+){2} +-$'
ends_with 2 1 known --batch-ms 0
complains '--batch-ms must be'

bench 2 halo --json
prints 2 '"ghosts": 16, "by_hand_us".*"target": 1\.8'
prints 2 '"side": (16|32), "width": 1,.*"target": 4,'
prints 2 '"side": (16,.*"expert_target": 1\.05|32,.*"expert_target": 1\.1)'
prints 4 '"ghosts": (16|128), "by_hand_us".*"forward_target": null,.*"limit": 1\.1'
prints 4 '"forward_us".*"limit": null'
prints 3 '"ghosts": (128|1024|8192), "by_hand_us".*"target": 1\.[125]'
prints 5 '"plan": "(grid|ghosts|ids|lists|csr)"'
divides ratio packing_us pexch_us subarrays_us
divides expert_ratio expert_us pexch_us
divides ratio by_hand_us pexch_us persistent_us
divides forward_ratio by_hand_us forward_us persistent_us
divides factor forward_us pexch_us
divides factor tenfold_us build_us

# Each of the expert's loops, with one neighbour and with two, and blocks no wider than their halo.
bench 1 halo --blocks 2,5 --width 2 --ghosts 1 --building 1
prints 2 '^ +[25] +2( +[0-9.]+){5,6} +- +[0-9.]+ +-$'
bench 2 halo --blocks 3,7 --width 3
prints 0 'scattered|build'
bench 3 halo --blocks 9 --width 4 --ghosts 33
prints 2 '^ +33( +[0-9.]+){4,5} +-( +[0-9.]+){2} +- +[0-9.]+ +-$'
bench 2 halo --json --ghosts 262144
prints 1 '"ghosts": 262144,.*"target": 0\.9[45]'
ends_with 2 1 halo --blocks 2 --width 3
complains '--width 3 is more than the side'

bench 2 transpose --json --sides 5,24
prints 1 '"side": 24, "alltoallw_us".*"target": 1\.8'
divides ratio expert_us pexch_us
divides factor reordered_us pexch_us
bench 4 transpose --sides 7
prints 1 '^ +7( +[0-9.]+){5} +- +[0-9.]+ +-$'
bench 2 shared --json
prints 2 '"side": (4|10), "expert_us".*"target": 1'
bench 3 shared --sides 3
bench 2 staggered --json
prints 1 '"side": 32, "expert_us".*"target": 1\.5'
bench 3 staggered --sides 5
bench 3 deposit --sides 2,5
ends_with 2 1 shared --sides 1
complains '--sides must be at least 2'

bench 2 collectives --json
prints 18 '"collective": "(allreduce|reduce|bcast|gather|allgather|scatter)"'
prints 1 '"allreduce", "bytes": 8,.*"target": 3\.2'
prints 3 '"bytes": 512,.*"target": 1\.5}'
prints 3 '"magnitudes"'
divides ratio mpi_us pexch_us
divides factor pexch_us plain_us

bench 3 collectives --sizes 20
prints 6 '^[a-z]+ +24 B( +[0-9.]+){3} +-$'
ends_with 2 1 collectives --only scan
complains 'sum_exact, not "scan"'

export PEXCH_RANKS_PER_NODE=1
bench 2 halo --json --ghosts 1023,1024,8192,8193
prints 4 '"ghosts": (1024|8192),.*"target": 0\.92.*"forward_target": 0\.92'
prints 4 '"target": null,.*"forward_target": null'
bench 2 known --json --sizes 8,8k,64k
prints 2 '"target": 0\.9'
unset PEXCH_RANKS_PER_NODE

export PEXCH_SHM=off
bench 2 collectives --only BCast --sizes 512,32k
prints 1 '^bcast +512 B.* -$'
prints 1 '^bcast +32 KiB.* 0\.90$'
prints 0 'gather|exact'
bench 2 collectives --only allreduce --sizes 8
prints 1 '^allreduce +8 B.* 0\.95$'
bench 2 known --sizes 128,8k,9k
prints 3 '^ *(128 B.* 0\.80|8 KiB.* 0\.85|9 KiB.* 0\.90) +- +- +-$'
bench 2 halo --ghosts 16,127,128
prints 4 '^ +(16|127) .* 0\.85( +[0-9.]+){2} +0\.85 +[0-9.]+ +-$'
prints 2 '^ +128 .* 0\.92( +[0-9.]+){2} +0\.92 +[0-9.]+ +-$'
