# Makes a manual of section 7 from pages of docs/:
#
#     awk -v name=NAME -v summary=TEXT -v date=DATE -f from-markdown.awk PAGE...
#
# It knows the Markdown that those pages use. A table becomes a list, which fits a terminal of any width.

BEGIN {
    for (i = 1; i < ARGC; i++)
        is_input[base_name(ARGV[i])] = 1
    print ".\\\" -*- coding: utf-8 -*-"
    printf ".TH %s 7 \"%s\"\n.SH NAME\n%s \\- %s\n", toupper(name), date, name, summary
    print ".nh\n.ad l"
}

/^```/ { end_block(); is_fenced = !is_fenced; next }
is_fenced { example($0); next }
/^$/ { end_block(); next }
/^#/ { end_block(); heading(); next }
/^\|/ { table_row(); next }
/^    / && !text { example(substr($0, 5)); next }
/^(-|[0-9]+\.) / { end_block(); marker = $1 == "-" ? "\\(bu" : $1; $1 = "" }
{ sub(/^ +/, ""); text = text (text ? " " : "") $0 }

END {
    end_block()
    print ".SH SEE ALSO\n\\fBrudac\\fR(1), \\fBruda\\fR(3)"
}

function base_name(path) {
    sub(/#.*/, "", path)
    sub(/.*\//, "", path)
    return path
}

function escaped(words,    parts, count, i) {
    count = split(words, parts, /\\/)
    for (i = count - 1; i > 0; i--)
        parts[i] = parts[i] "\\e" parts[i + 1]
    return parts[1]
}

# What a link leads to is named, unless it is in this manual.
function without_links(words,    done, link, page) {
    while (match(words, /\[[^][]*\]\([^()]*\)/)) {
        split(substr(words, RSTART + 1, RLENGTH - 2), link, /\]\(/)
        done = done substr(words, 1, RSTART - 1) link[1]
        words = substr(words, RSTART + RLENGTH)
        page = base_name(link[2])
        if (page ~ /\.md$/ && !(page in is_input))
            done = done " (" page ")"
    }
    return done words
}

function emphasised(words) {
    gsub(/\*\*/, "*", words)
    while (match(words, /\*[A-Za-z][^*]*\*/))
        words = substr(words, 1, RSTART - 1) "\\fI" substr(words, RSTART + 1, RLENGTH - 2) "\\fR" substr(words, RSTART + RLENGTH)
    return words
}

# Code is bold.
function styled(words,    parts, count, done, i) {
    gsub(/\\\*/, "*", words)
    count = split(escaped(without_links(words)), parts, "`")
    for (i = 1; i <= count; i++) {
        if (i % 2 == 0)
            gsub(/-/, "\\-", parts[i])
        done = done (i % 2 ? emphasised(parts[i]) : "\\fB" parts[i] "\\fR")
    }
    return "\\&" done
}

function start(request) {
    if (request != ".PP" || !follows_heading)
        print request
    follows_heading = 0
}

function heading(    words) {
    words = substr($0, length($1) + 2)
    print $1 == "#" ? ".SH " toupper(words) : ".SS " styled(words)
    follows_heading = 1
}

function example(line) {
    if (!in_example)
        start(".PP")
    if (!in_example++)
        print ".RS 4\n.nf"
    line = escaped(line)
    gsub(/-/, "\\-", line)
    print "\\&" line
}

# The first cell is the tag. In a table of more than two columns, each other cell follows its column's title.
function table_row(    cells, count, i) {
    gsub(/\\\|/, "\001")
    count = split($0, cells, / *\| */) - 1
    for (i = 2; i <= count; i++)
        gsub(/\001/, "|", cells[i])
    if (++rows == 1)
        for (i = 2; i <= count; i++)
            titles[i] = cells[i] == "" ? "" : cells[i] ": "
    if (rows == 1 && titles[2] != "") {
        start(".PP")
        print styled(count > 3 || cells[3] == "" ? cells[2] ":" : cells[2] " / " cells[3] ":")
    }
    if (rows <= 2)
        return
    start(cells[2] == "" ? ".br" : ".TP 4\n" styled(cells[2]))
    for (i = 3; i <= count; i++)
        if (cells[i] != "")
            print (i > 3 ? ".br\n" : "") styled((count > 3 ? titles[i] : "") cells[i])
}

function end_block() {
    if (in_example)
        print ".fi\n.RE"
    if (text) {
        start(marker ? ".IP " marker " 4" : ".PP")
        print styled(text)
    }
    text = marker = ""
    in_example = rows = 0
}
