#compdef kgroups

_kgroups() {
	local typed="${(j: :)words[1,CURRENT-1]} $QIPREFIX$PREFIX" program=${${(Q)words[1]}/#\~\//$HOME/}
	local kind lead reply name rest MATCH MBEGIN MEND
	local -a replies candidates match mbegin mend
	whence -p -- "$program" >/dev/null || program=kgroups
	# The line is never evaluated. kgroups expands the variables that it names.
	replies=("${(@f)$(
		rest=$typed
		while [[ $rest =~ '[$][{]?([A-Za-z_][A-Za-z0-9_]*)(.*)' ]]; do
			rest=$match[2]
			export $match[1]
		done 2>/dev/null
		KGROUPS_LINE=$typed $program __complete zsh </dev/null 2>/dev/null
	)}")
	read -r kind lead <<<$replies[1]
	compset -p $#lead
	if [[ $kind == files ]]; then
		_files
		return
	fi
	for reply in $replies[2,-1]; do
		name=${reply%%$'\t'*}
		# _describe takes a colon for the start of the description.
		candidates+=("${${name//\\/\\\\}//:/\\:}${${reply:$#name}/$'\t'/:}")
	done
	_describe kgroups candidates
}

if [[ $funcstack[1] == _kgroups ]]; then
	_kgroups "$@"
else
	compdef _kgroups kgroups
fi
