# The cache of Debian packages that guests run on. Nothing in it is installed on the host.
CACHE=$(realpath -m "${XDG_CACHE_HOME:-$HOME/.cache}/opscope-lab")

die() {
	echo "${0##*/}: $*" >&2
	exit 2
}

# lock_cache FOLDER: keeps other runs from filling it until this script ends.
lock_cache() {
	mkdir -p "$CACHE"
	exec 9>"$1.lock"
	flock 9
}

# private_apt ARCH...: makes ./apt and points apt at it. It has the host's sources but a state of
# its own, so the host never learns of another architecture. The first ARCH is the native one.
private_apt() {
	mkdir -p apt/{lists,archives}/partial
	cat >apt/conf <<-EOF
		#clear APT::Update;
		#clear APT::Architectures;
		APT::Architecture "$1";
		APT::Architectures { $(printf '"%s"; ' "$@")};
		APT::Sandbox::User "$(id -un)";
		Dir::State::lists "$PWD/apt/lists";
		Dir::State::extended_states "$PWD/apt/extended_states";
		Dir::State::status "/dev/null";
		Dir::Cache "$PWD/apt";
		Dir::Cache::pkgcache "pkgcache.bin";
		Debug::NoLocking "true";
	EOF
	apt=(-c "$PWD/apt/conf")
	update_apt
}

update_apt() {
	apt-get "${apt[@]}" -qq update || echo "${0##*/}: some apt sources failed, going on" >&2
}

# suites_of LABEL: the address and code name of each of the private apt's sources with that label.
suites_of() {
	# shellcheck disable=SC2016 # apt's own fields
	apt-get "${apt[@]}" indextargets --format '$(REPO_URI) $(CODENAME)' "Label: $1" | sort -u
}

# use_suites SUITE...: points the private apt at these suites of the host's mirror, and no others.
use_suites() {
	local mirror suite
	read -r mirror suite < <(suites_of Debian) || die "apt's sources name no mirror of Debian"
	for suite; do
		if [[ $suite == *-security ]]; then
			echo "deb ${mirror%/}-security $suite main"
		else
			echo "deb $mirror $suite main"
		fi
	done >apt/sources.list
	apt+=(-o "Dir::Etc::SourceList=$PWD/apt/sources.list" -o Dir::Etc::SourceParts=/dev/null)
	update_apt
}

# unpack_packages PACKAGE...: into ./root, with all that they depend on. None of their scripts runs.
unpack_packages() {
	local deb
	apt-get "${apt[@]}" -qq install --download-only --no-install-recommends "$@" || return
	for deb in apt/archives/*.deb; do dpkg -x "$deb" root || return; done
}

# describe_arch ARCH: sets its names: Debian's, the kernel's and the compiler's.
# shellcheck disable=SC2034 # used by the scripts that source this
describe_arch() {
	case $1 in
	x86_64) debian_arch=amd64 kernel_arch=x86_64 triplet=x86_64-linux-gnu ;;
	arm64) debian_arch=arm64 kernel_arch=arm64 triplet=aarch64-linux-gnu ;;
	ppc64le) debian_arch=ppc64el kernel_arch=powerpc triplet=powerpc64le-linux-gnu ;;
	*) die "no such architecture: $1; there are x86_64, arm64 and ppc64le" ;;
	esac
}

# Debian 12 has Linux 6.12 only among its security updates, which a minimal system does not list.
# Mirrors keep them beside the main archive.
add_security_updates() {
	local mirror suite
	[[ -z $(suites_of Debian-Security) ]] || return 0
	read -r mirror suite < <(suites_of Debian) || return 0
	{
		cat /etc/apt/sources.list 2>/dev/null || true
		printf '\ndeb %s-security %s-security main\n' "${mirror%/}" "$suite"
	} >apt/sources.list
	apt+=(-o "Dir::Etc::SourceList=$PWD/apt/sources.list")
	update_apt
}
