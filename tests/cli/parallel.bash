# Shared by the tests of parallel jobs: `load parallel`, after helpers, operf and reports.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
# Shared memory only, and more ranks than CPUs.
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_btl=self,vader OMPI_MCA_pml=ob1
export OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_mpi_yield_when_idle=1 UCX_TLS=self,sm

# build_ranks MPI [FLAG...]
build_ranks() {
	need "mpicc.$1"
	"mpicc.$1" -O2 -g "$WORKLOADS/ranks.c" -o ranks "${@:2}"
}

# spread_is SYMBOL MIN MEAN MAX SLOWEST [OPREPORT_ARG...]: in seconds, over the ranks.
spread_is() {
	local least mean most saving slowest
	read -r least mean most saving slowest < <(value ".[] | select(.symbol == \"$1\") |
		\"\(.min) \(.mean) \(.max) \(.saving) \(.slowest)\"" --balance=rank "${@:6}")
	about "$least" "$2" 15
	about "$mean" "$3" 10
	about "$most" "$4" 10
	about "$saving" "$(jq -n "$4 - $3")" 25
	is "$slowest" "rank $5"
}

# Launchers listen on every address, so `isolated` runs them where there is only loopback.
# getaddrinfo() wants to see a second address before it resolves any.
start_network() {
	need_root
	need ip
	start unshare --net sh -c 'ip link set lo up && ip address add 127.0.0.2 dev lo &&
		touch network && exec sleep 1000'
	NETWORK=(nsenter --net --target $!)
	await test -e network
}

isolated() {
	"${NETWORK[@]}" "$@"
}
