#compdef slipway
# Load with: source <(slipway completion zsh)
_slipway() {
  local -a found
  found=(${(f)"$("${words[1]}" complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( ${#found} )); then compadd -a found; else _files; fi
}
if [[ "${funcstack[1]}" == _slipway ]]; then _slipway "$@"; else compdef _slipway slipway; fi
