# Writes each complete program in Markdown pages to a file PAGE-N.c, .cpp or .f90. If a later block
# shows it run as `$ mpiexec -n RANKS ...`, the ranks go to PAGE-N.ranks and the output to PAGE-N.out.

function write(file, text) {
    printf "%s", text >file
    close(file)
}

function end_block() {
    if (language in extension && (text ~ /int main\(/ || tolower(text) ~ /\nend program/)) {
        program = page "-" ++count
        write(program "." extension[language], text)
    } else if (program != "" && match(text, /\$ mpiexec -n [0-9]+ [^\n]*\n/)) {
        split(substr(text, RSTART), words)
        write(program ".ranks", words[4] "\n")
        write(program ".out", substr(text, RSTART + RLENGTH))
        program = ""
    }
}

BEGIN {
    extension["c"] = "c"
    extension["cpp"] = "cpp"
    extension["fortran"] = "f90"
}

FNR == 1 {
    page = FILENAME
    gsub(/.*\/|\.md$/, "", page)
    program = ""
    count = 0
}

/^```/ {
    if (inside)
        end_block()
    inside = !inside
    language = substr($0, 4)
    text = ""
    next
}

inside {
    text = text $0 "\n"
}
