# Reads opadvise's findings.

# finding RULE FILTER: of its first finding; "null" if there is none.
finding() {
	opadvise --format=json | tee advice.json | jq -r "[.findings[] | select(.rule == \"$1\")][0] | $2"
}

fires() {
	[[ $(finding "$1" .rule) == "$1" ]] || { cat advice.json && false; }
}

is_silent() {
	[[ $(finding "$1" .) == null ]] || { cat advice.json && false; }
}
