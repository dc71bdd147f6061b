# `git poly`, but able to move this shell: poly new, poly link, poly rm, poly cd SET [REPO].
poly() {
	local file target code
	if [ "${1-}" = cd ]; then
		shift
		[ $# -lt 2 ] || set -- "$1" -r "$2"
		target=$(git poly paths "$@") || return
		cd -- "${target%%$'\n'*}"
		return
	fi
	file=$(mktemp) || return
	POLY_CD_FILE=$file git poly "$@"
	code=$?
	target=$(cat -- "$file")
	command rm -f -- "$file"
	[ -z "$target" ] || cd -- "$target"
	return $code
}
