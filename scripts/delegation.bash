# What the installers of the sudo and polkit rules share. See docs/security.md.
# shellcheck shell=bash disable=SC2034 # the scripts that read this use the names
set -euo pipefail
umask 022

MARK='Written by an opscope installer; its uninstaller removes this file.'
SUDO_RULES=/etc/sudoers.d
POLKIT_POLICY=/usr/share/polkit-1/actions/org.opscope.policy
POLKIT_RULES=/etc/polkit-1/rules.d/60-opscope
CALLERS_PATH=$PATH
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin

# die CAUSE [REMEDY]
die() {
	echo "${0##*/}: $1" >&2
	[[ -z ${2-} ]] || echo "  $2" >&2
	exit 1
}

# begin USAGE ARG...: sets bindir from --bindir=DIR, and users from the other words.
begin() {
	local word
	usage="usage: ${0##*/} $1" bindir='' users=()
	for word in "${@:2}"; do
		case $word in
		--help) echo "$usage" && exit ;;
		--bindir=*) bindir=${word#*=} ;;
		-*) die "unknown option $word" "$usage" ;;
		*)
			# The name goes into sudoers and JavaScript, where it must stay a name.
			[[ $word =~ ^[A-Za-z_][A-Za-z0-9_.-]*$ ]] ||
				die "${word@Q} is not a plain user name" "Use letters, digits and _.- only."
			users+=("$word")
			;;
		esac
	done
	((EUID == 0)) || die "only root may do this" "Run it again as root, or through sudo."
}

need_accounts() {
	local user
	for user in "${users[@]}"; do
		getent passwd "$user" >/dev/null || die "there is no user $user" "Create it with adduser."
	done
}

# Whoever could replace a program, or a folder above it, would be given root.
need_root_only() {
	local path=$1
	while :; do
		[[ $(find "$path" -maxdepth 0 -uid 0 ! -perm /022) ]] ||
			die "users other than root can change $path" \
				"Install opscope where only root can write: make install PREFIX=/usr/local"
		[[ $path != / ]] || break
		path=$(dirname "$path")
	done
}

# Settles bindir: as given, or this script's own prefix, or where the PATH finds opctl.
find_programs() {
	local here program
	here=$(dirname "$(realpath "$0")")
	if [[ -z $bindir && $here == */libexec/opscope ]]; then
		bindir=$here/../../bin
	elif [[ -z $bindir ]]; then
		program=$(PATH=$CALLERS_PATH:$PATH command -v opctl) ||
			die "opctl is not installed" "Run make install, or name its folder with --bindir=DIR."
		bindir=$(dirname "$(realpath "$program")")
	fi
	bindir=$(realpath -m "$bindir")
	[[ $bindir =~ ^[A-Za-z0-9_./+-]+$ ]] ||
		die "a rule cannot name ${bindir@Q}" "Install under a path of letters, digits and _./+- only."
	for program in opctl opcontrol oprofiled ophelp; do
		[[ -x $bindir/$program ]] ||
			die "$bindir/$program is missing" "Run make install, or name its folder with --bindir=DIR."
		need_root_only "$(realpath "$bindir/$program")"
	done
	need_root_only "$bindir"
	[[ $bindir/opcontrol -ef $bindir/opctl ]] ||
		die "$bindir/opcontrol is not opscope's" "Remove OProfile, or install under another prefix."
}

is_ours() {
	grep -qsF "$MARK" "$1"
}

# put FILE MODE [CHECK...]: standard input becomes FILE in one step, if `CHECK DRAFT` passes.
put() {
	local draft
	[[ ! -e $1 ]] || is_ours "$1" || die "$1 exists, and is not ours" "Move it away first."
	# Neither sudo nor polkit reads a file with such a name.
	draft=$(mktemp "${1%/*}/.opscope.XXXXXX")
	cat >"$draft"
	chmod "$2" "$draft"
	if (($# > 2)) && ! "${@:3}" "$draft"; then
		rm "$draft"
		die "$3 rejected the rule, so $1 was not changed"
	fi
	mv "$draft" "$1"
	echo "Wrote $1"
}

# take FILE...: removes those that an installer wrote.
take() {
	local file found=''
	for file; do
		is_ours "$file" || continue
		rm "$file"
		echo "Removed $file"
		found=1
	done
	[[ $found ]] || echo "Nothing to remove."
}

# sudo skips a file with a dot in its name.
sudo_rule_of() {
	echo "$SUDO_RULES/opscope-${1//./+}"
}
