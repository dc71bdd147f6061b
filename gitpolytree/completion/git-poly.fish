# Completion for `git poly`. fish 3 does not hand over to git-poly by itself, so this is loaded
# at start-up too.

function __git_poly_complete
    set -l words (commandline -opc)
    set -l at (contains -i -- poly $words; or echo 1)
    set -e words[1..$at]
    test "$words[1]" = cd; and set words[1] paths
    set -l line (string join ' ' -- git-poly $words (commandline -ct)"")
    _ARGCOMPLETE=1 _ARGCOMPLETE_IFS=\n _ARGCOMPLETE_DFS=\t _ARGCOMPLETE_SUPPRESS_SPACE=1 \
        _ARGCOMPLETE_SHELL=fish COMP_LINE=$line COMP_POINT=(string length -- $line) \
        git-poly 8>&1 9>/dev/null >/dev/null 2>&1
end

complete -c git -f -n '__fish_seen_subcommand_from poly' -a '(__git_poly_complete)'
complete -c git-poly -f -a '(__git_poly_complete)'
