#!/bin/sh
# Usage: openfoam.sh [CASE...]
# OpenFOAM's tutorials give the same log with and without the drop-in, and snappyHexMesh the same
# mesh. With PAIRS=N each solver is also timed in N pairs of runs, which is no part of the test.
# shellcheck disable=SC2154 # common.sh sets the variables.
. "${abs_top_srcdir:?}/tests/dropin/common.sh"
unset PEXCH_STATS
export TEST_TIMEOUT=1200

if ! command -v icoFoam >/dev/null; then
    echo "OpenFOAM is not on the PATH (Debian: openfoam and openfoam-examples)." >&2
    exit 1
fi
export WM_PROJECT_DIR="${WM_PROJECT_DIR:-/usr/share/openfoam}"
tutorials=${FOAM_TUTORIALS:-$WM_PROJECT_DIR/tutorials}
[ -d "$tutorials" ] || tutorials=/usr/share/doc/openfoam-examples/examples

# prepare TUTORIAL RANKS: enters a copy that has its mesh.
prepare() {
    cp -RL "$tutorials/$1" "$scratch/$name"
    cd "$scratch/$name" || exit
    [ ! -d 0.orig ] || cp -R 0.orig 0
    find . -name '*.gz' -exec gunzip {} +
    cat >system/decomposeParDict <<END
FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }
numberOfSubdomains $2;
method hierarchical;
coeffs { n (2 $(($2 / 2)) 1); }
END
    # Debian's build cannot compute the checksum that function objects need.
    run 0 foamDictionary system/controlDict -entry functions -remove
    run 0 blockMesh
}

# both_ways RANKS PROGRAM...: leaves the results in the folders plain and dropin.
both_ways() {
    ranks=$1
    shift
    run 0 decomposePar
    for way in plain dropin; do
        mkdir $way
        cp -R constant system processor* $way
    done
    run 0 "$LAUNCH" "$ranks" "$@" -parallel -case plain
    mv out plain/log
    run 0 env PEXCH_STATS=stats "$LAUNCH" "$ranks" pexch-run "$@" -parallel -case dropin
    mv out dropin/log
    cat stats
    matches 1 stats '^MPI_Allreduce +[0-9]+ +[1-9][0-9]* '
}

# The log from where the mesh is read, without the clock.
results_in() {
    sed -n '/^Create mesh/,$p' "$1" | grep -v '^ExecutionTime'
}

milliseconds_of() {
    start=$(date +%s%N)
    # shellcheck disable=SC2086 # Lists of words.
    $MPIEXEC $MPIEXEC_FLAGS --bind-to core -n 2 "$@" -parallel -case plain >out 2>err </dev/null ||
        fail "$* failed"
    echo $((($(date +%s%N) - start) / 1000000))
}

time_pairs() {
    for pair in $(seq "$PAIRS"); do
        [ $((pair % 2)) = 0 ] || plain=$(milliseconds_of "$1")
        dropin=$(milliseconds_of pexch-run "$1")
        [ $((pair % 2)) = 1 ] || plain=$(milliseconds_of "$1")
        echo "$plain $dropin" | awk '{ print $1 / $2, $1 / 1000 }'
    done >pairs
    sort -n pairs | awk -v name="$name" '{ ratio[NR] = $1; seconds += $2 } END {
        printf "%s: %.2f s without the drop-in; over the time with it, %.2f (%.2f to %.2f) in %d pairs\n",
            name, seconds / NR, ratio[int((NR + 1) / 2)], ratio[1], ratio[NR], NR }'
}

solve() {
    both_ways 2 "$1"
    results_in plain/log >expected
    grep -q 'Solving for' expected || fail "the log shows no solver"
    results_in dropin/log | diff expected - || fail "the logs differ"
    echo "$name: the same $(wc -l <expected) lines of log"
    [ -z "${PAIRS-}" ] || time_pairs "$1"
}

make_mesh() {
    mkdir -p constant/triSurface
    gunzip <"$tutorials/resources/geometry/flange.stl.gz" >constant/triSurface/flange.stl
    run 0 surfaceFeatureExtract
    both_ways 4 snappyHexMesh -overwrite
    for rank in 0 1 2 3; do
        for file in points faces owner neighbour boundary; do
            cmp plain/processor$rank/constant/polyMesh/$file \
                dropin/processor$rank/constant/polyMesh/$file || fail "the meshes differ"
        done
    done
    echo "$name: the same mesh; $(grep 'cells:' dropin/log | tail -n 1)"
}

[ $# -gt 0 ] || set -- cavity damBreak pitzDaily flange
for name; do
    case $name in
    cavity)
        prepare incompressible/icoFoam/cavity/cavity 2
        solve icoFoam
        ;;
    damBreak)
        prepare multiphase/interFoam/laminar/damBreak/damBreak 2
        run 0 setFields
        solve interFoam
        ;;
    pitzDaily)
        prepare incompressible/simpleFoam/pitzDaily 2
        solve simpleFoam
        ;;
    flange)
        prepare mesh/snappyHexMesh/flange 4
        make_mesh
        ;;
    *)
        echo "The cases are cavity, damBreak, pitzDaily and flange, not $name." >&2
        exit 2
        ;;
    esac
done
