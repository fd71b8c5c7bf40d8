# Bash completion for every opscope command. The options come from the command's own --help.
# shellcheck shell=bash

_opscope_options() {
	"${1%-delegate}" --help 2>&1 | sed -nE 's/^ +(-., )?(--[a-zA-Z][a-zA-Z0-9-]*=?).*/\2/p'
}

_opscope_events() {
	ophelp -X 2>/dev/null | grep -o 'event_name="[^"]*' | cut -d '"' -f 2
}

# _opscope_sessions LINE
_opscope_sessions() {
	local dir=/var/lib/oprofile session
	[[ -d oprofile_data ]] && dir=oprofile_data
	[[ $1 =~ --session-dir[=\ ]([^ ]+) ]] && dir=${BASH_REMATCH[1]}
	for session in "$dir"/samples/*/; do
		[[ -d $session ]] && basename "$session"
	done
}

# _opscope_choices COMMAND OPTION: the fixed words of a value that --help gives as a|b|c.
_opscope_choices() {
	"${1%-delegate}" --help 2>&1 | grep -oE -- "$2=[^ ]*\|[^ ]*" | cut -d = -f 2 | tr '|' '\n' |
		grep '^[a-z]'
}

_opscope() {
	local line=${COMP_LINE:0:COMP_POINT} word candidates typed candidate
	# Bash breaks words at = and :, so take the whole one from the line.
	word=${line##* }
	typed=${word##*[=:,]}
	case $word in
	--event=* | --events=* | event:*) candidates=$(_opscope_events) ;;
	--separate=*) candidates=$(printf '%s\n' none library kernel thread cpu all) ;;
	session:* | session-exclude:*) candidates=$(_opscope_sessions "$line") ;;
	--*=*) [[ ${word%%=*} =~ ^[a-z-]+$ ]] && candidates=$(_opscope_choices "$1" "${word%%=*}") ;;
	-*) candidates=$(_opscope_options "$1") ;;
	*) [[ ${1##*/} == operf || ${1##*/} == ocount ]] && candidates=$(compgen -c -- "$word") ;;
	esac

	# Not compgen -W, which would expand a session's name.
	COMPREPLY=()
	while IFS= read -r candidate; do
		[[ $candidate && $candidate == "$typed"* ]] || continue
		printf -v candidate %q "$candidate"
		COMPREPLY+=("${2%"$typed"}$candidate")
	done <<<"$candidates"
	[[ $2 != [=:] ]] || COMPREPLY=("${COMPREPLY[@]#[=:]}")
	[[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace 2>/dev/null
	return 0
}

# It is installed under each command's name, and loaded when that command is first completed.
complete -o default -F _opscope "${BASH_SOURCE[0]##*/}"
