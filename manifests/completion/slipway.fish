# Load with: slipway completion fish | source
function __slipway_words
    set -l typed (commandline -opc)
    set -l partial (commandline -ct)
    $typed[1] complete -- $typed[2..] "$partial" 2>/dev/null
end
complete -c slipway -n 'count (__slipway_words) >/dev/null' -f -a '(__slipway_words)'
