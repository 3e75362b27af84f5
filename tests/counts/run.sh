#!/bin/sh
# Usage: run.sh, in the build tree. Prints the counts, and fails if one is above its limit.
set -eu

launch=$(dirname "$0")/../support/launch
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
status=0
# Under valgrind, hwloc complains that it cannot use this component.
export HWLOC_COMPONENTS=-x86

# Usage: profile RANKS [ARGUMENT]
profile() {
    "$launch" 1 valgrind --quiet --tool=callgrind --instr-atstart=no --collect-atstart=no \
        --compress-strings=no --compress-pos=no --callgrind-out-file="$work/$1" \
        tests/counts/instructions ${2:+"$2"} : \
        -n $(($1 - 1)) tests/counts/instructions ${2:+"$2"}
}

# Usage: instructions RANKS CASE [OBJECT]
# Those of one call; with OBJECT, only those in the shared objects whose names match it.
instructions() {
    awk -v name="$2" -v wanted="${3-}" '
        FNR == 1 { is_case = 0 }
        /^desc: Trigger: Client Request:/ && $5 == name { is_case = 1; n_calls = $6 }
        /^ob=/ { object = $0 }
        # The line after a call repeats the cost of the function called.
        /^calls=/ { getline; next }
        is_case && /^[0-9]/ && object ~ wanted { sum += $2 }
        END { printf "%.0f", n_calls ? sum / n_calls : 0 }' "$work/$1".*
}

# Usage: by_function NEIGHBOURS
# The instructions of a halo over MPI in each function of the library, with what it calls in libc.
# MPI's are left out, and so are the copies: src/copy, memcpy and memmove.
by_function() {
    awk -v name="star-$1" '
        FNR == 1 { is_case = 0 }
        /^desc: Trigger: Client Request:/ && $5 == name { is_case = 1; n_calls = $6 }
        /^ob=/ { object = $0 }
        /^fl=/ { file = $0 }
        /^fn=/ { caller = substr($0, 4) }
        /^cob=/ { called_object = $0 }
        /^cfn=/ { called = $0 }
        /^calls=/ {
            getline
            is_counted = called_object ~ /\/libc[.-]/ && called !~ /mem(cpy|move)/
            called_object = ""
            if (!is_counted) next
        }
        is_case && /^[0-9]/ && object ~ /\/libpexch[.]so/ && file !~ /src\/copy\// {
            sum[caller] += $2
        }
        END { for (caller in sum) printf "%10.1f  %s\n", sum[caller] / n_calls, caller }
    ' "$work/27".*
}

# Usage: over_mpi NEIGHBOURS
over_mpi() {
    by_function "$1" | awk '{ sum += $1 } END { printf "%.0f", sum }'
}

# Usage: row TITLE COUNT [LIMIT]
row() {
    verdict=''
    if [ "$2" -eq 0 ]; then
        verdict='  FAILED: nothing was counted' status=1
    elif [ "$2" -gt "${3-$2}" ]; then
        verdict='  FAILED' status=1
    fi
    printf '%-52s %6d %6s%s\n' "$1" "$2" "${3--}" "$verdict"
}

# Usage: growth TITLE CASE [OBJECT]
growth() {
    few=$(instructions 8 "$2" "${3-}")
    row "$1, 8 ranks" "$few"
    row "$1, 128 ranks" "$(instructions 128 "$2" "${3-}")" $((few * 12 / 10))
}

# Usage: row_over_mpi TITLE NEIGHBOURS COUNT LIMIT
row_over_mpi() {
    row "$1" "$3" "$4"
    [ "$3" -le "$4" ] || by_function "$2" | sort -rn | head -n 20
}

printf '%-52s %6s %6s\n' 'Instructions of a call' count limit
profile 2
row 'allreduce of a double, 2 ranks' "$(instructions 2 allreduce)" 300
row 'exchange of 8 B, 2 ranks' "$(instructions 2 exchange)" 550
row 'exchange_buf of 8 B, 2 ranks' "$(instructions 2 exchange_buf)" 450
row 'plan of one ghost, 2 ranks' "$(instructions 2 plan)" 700
profile 8
profile 128
growth 'idle poll, inside libpexch.so' poll '/libpexch[.]so'
growth 'halo with 6 neighbours' halo

printf '\nInstructions of a halo over MPI, without those of MPI and of copies\n'
profile 27 mpi
first=$(over_mpi 1)
row_over_mpi 'with 1 neighbour' 1 "$first" 400
for neighbors in 2 26; do
    further=$((neighbors - 1))
    each=$((($(over_mpi "$neighbors") - first + further - 1) / further))
    row_over_mpi "for each further one, with $neighbors" "$neighbors" "$each" 100
done

printf '\nMost cache lines of other ranks that a rank reads\n'
for ranks in 8 128; do
    lines=$("$launch" "$ranks" tests/counts/lines)
    row "allreduce of a double, $ranks ranks" "$lines" 24
done
exit "$status"
