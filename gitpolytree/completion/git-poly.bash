# Completion for `git poly`, in bash and in git's own zsh wrapper. Git's completion calls _git_poly.

# Asks git-poly to complete the line $1. Its fish mode gives plain words.
__git_poly_candidates() {
	_ARGCOMPLETE=1 _ARGCOMPLETE_IFS=$'\n' _ARGCOMPLETE_SUPPRESS_SPACE=1 _ARGCOMPLETE_SHELL=fish \
		COMP_LINE="$1" COMP_POINT=${#1} git-poly 8>&1 9>/dev/null >/dev/null 2>&1
}

_git_poly() {
	local at=${__git_cmd_idx:-1} line found
	while ((at < cword)) && [[ ${words[at]} != poly && ${words[at]} != poly-* ]]; do
		at=$((at + 1))
	done
	((at < cword)) || at=${__git_cmd_idx:-1} # reached through an alias
	case ${words[at]} in
	poly-*) line="git-poly ${words[at]#poly-}" ;;
	*) line=git-poly ;;
	esac
	for ((at++; at < cword; at++)); do
		line="$line ${words[at]}"
	done
	found=$(__git_poly_candidates "$line $cur")
	# The shell replaces only what follows an = or, in bash, a colon.
	case $cur in
	--*=*) __gitcomp_nl "${found//${cur%%=*}=/}" "" "${cur#*=}" ;;
	*:*) if [[ -n ${ZSH_VERSION-} ]]; then __gitcomp_nl "$found"; else __gitcomp_nl "${found//${cur%:*}:/}" "" "${cur##*:}"; fi ;;
	*) __gitcomp_nl "$found" ;;
	esac
}

# For `git-poly` itself and for the `poly` function.
__git_poly_direct() {
	local line="git-poly ${COMP_LINE:0:COMP_POINT}" IFS=$'\n'
	line="git-poly ${line#* * }"
	COMPREPLY=($(__git_poly_candidates "${line/#git-poly cd /git-poly paths }"))
	COMPREPLY=("${COMPREPLY[@]#--*=}")
}

if [[ -z ${ZSH_VERSION-} ]]; then
	complete -F __git_poly_direct git-poly
fi
