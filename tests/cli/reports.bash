# Shared by the tests of the post-processors: `load helpers`, then `load reports`.

# session NAME: writes the session of known counts that standard input describes.
session() {
	"$ROOT/build/tests/mksession" "oprofile_data/samples/$1"
}

# value FILTER OPREPORT_ARG...: what jq's FILTER makes of the report's rows.
value() {
	opreport --format=json "${@:2}" 2>/dev/null | jq -r ".rows | $1"
}

# is VALUE EXPECTED
is() {
	echo "got '$1', expected '$2'"
	[[ $1 == "$2" ]]
}

# about VALUE EXPECTED PERCENT
about() {
	awk -v got="$1" -v due="$2" -v slack="$3" 'BEGIN {
		print "got " got ", expected " due " +/- " slack "%"
		exit !(got >= due * (1 - slack / 100) && got <= due * (1 + slack / 100))
	}'
}

# line_of TEXT WORKLOAD: the number of the first line that has TEXT.
line_of() {
	grep -nF -m 1 -- "$1" "$WORKLOADS/$2" | cut -d : -f 1
}

# xpath FILE EXPRESSION: it is true.
xpath() {
	echo "$2"
	[[ $(xmllint --xpath "boolean($2)" "$1") == true ]]
}
