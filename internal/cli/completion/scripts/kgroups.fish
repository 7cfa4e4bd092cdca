# fish completion for kgroups

function __kgroups_complete
    set -lx KGROUPS_LINE (commandline -cp | string collect)
    set -l __program (commandline -opc)[1]
    command -q -- $__program; or set __program kgroups
    # The line is never evaluated. kgroups expands the variables that it names.
    for __name in (string match -rag '\$(\w+)' -- $KGROUPS_LINE)
        set -q $__name; and set -fx $__name $$__name 2>/dev/null
    end
    set -l __replies (command $__program __complete fish </dev/null 2>/dev/null)
    set -l __head (string split -m1 ' ' -- $__replies[1])
    if test "$__head[1]" = files
        # fish completes file names for a command that it does not know.
        complete -C "__kgroups_files "(commandline -ct)
    else if set -q __replies[2]
        printf '%s\n' "$__head[2]"$__replies[2..]
    end
end

complete -c kgroups -e
complete -c kgroups -f -a '(__kgroups_complete)'
