# Turns include/pexch.h into the API reference. A comment documents the declaration below it.

function emit(text) {
    body = body text "\n"
}

# Sets the library's own names as code, and keeps Markdown from reading a star as emphasis.
function marked(text) {
    gsub(/(\*[a-z_]+|(pexch|PEXCH|MPI)_[A-Za-z0-9_]+)/, "`&`", text)
    gsub(/ \* /, " \\* ", text)
    return text
}

function declared_name(code) {
    sub(/^typedef (struct|enum) /, "", code)
    match(code, /(pexch|PEXCH)_[A-Za-z0-9_]+ ?[({;]|PEXCH_[A-Z_]+/)
    code = substr(code, RSTART, RLENGTH)
    sub(/ ?[({;]$/, "", code)
    return code
}

function end_declaration(    name) {
    name = declared_name(code)
    contents = contents (listed++ ? ", " : "") "[`" name "`](#" tolower(name) ")"
    emit("\n### " name "\n\n```c\n" code "```\n")
    body = body comment
    code = comment = ""
}

/^\/\* ---- / {
    title = $0
    gsub(/^\/\* ---- | ---- \*\/$/, "", title)
    contents = contents (sections++ ? " |\n" : "") "| " title " | "
    listed = 0
    emit("\n## " title)
    next
}

code == "" && /^(\/\*| \*)/ {
    line = $0
    sub(/ ?\*\/$/, "", line)
    sub(/^(\/\*| \*) ?/, "", line)
    comment = comment (line ~ /^    / ? line : marked(line)) "\n"
    if (!sections && /\*\/$/) {
        preamble = comment
        comment = ""
    }
    next
}

comment != "" {
    code = code $0 "\n"
    depth += gsub(/[{]/, "{") - gsub(/[}]/, "}")
    if (depth == 0 && (/;$/ || /^#define/))
        end_declaration()
}

END {
    print "# API reference\n"
    print "<!-- Made from include/pexch.h by `make docs`. Edit the header. -->\n"
    print preamble
    print "| topic | names |\n| --- | --- |\n" contents " |"
    printf "%s", body
}
