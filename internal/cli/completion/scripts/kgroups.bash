# bash completion for kgroups

_kgroups() {
	local line=${COMP_LINE:0:COMP_POINT} program=${1/#\~\//$HOME/} kind reply
	type -P -- "$program" >/dev/null || program=kgroups
	COMPREPLY=()
	{
		read -r kind _
		while IFS= read -r reply; do COMPREPLY+=("$reply"); done
	} < <(
		# The line is never evaluated. kgroups expands the variables that it names.
		rest=$line variable='\$\{?([A-Za-z_][A-Za-z0-9_]*)(.*)'
		while [[ $rest =~ $variable ]]; do
			export "${BASH_REMATCH[1]}"
			rest=${BASH_REMATCH[2]}
		done 2>/dev/null
		KGROUPS_LINE=$line "$program" __complete bash "${2-}" </dev/null 2>/dev/null
	)
	[[ $kind == files ]] || compopt +o default 2>/dev/null
	return 0
}

complete -o default -F _kgroups kgroups
