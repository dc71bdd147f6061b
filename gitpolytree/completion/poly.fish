# `git poly`, but able to move this shell: poly new, poly link, poly rm, poly cd SET [REPO].
function poly
    if test "$argv[1]" = cd
        set -q argv[3]; and set argv cd $argv[2] -r $argv[3]
        set -l targets (git poly paths $argv[2..]); or return
        cd $targets[1]
        return
    end
    set -l file (mktemp); or return
    POLY_CD_FILE=$file git poly $argv
    set -l code $status
    set -l target (string collect <$file)
    command rm -f -- $file
    test -n "$target"; and cd $target
    return $code
end
