#compdef stowage kubectl-stowage
# Completion of stowage for zsh. The program finds the candidates; nothing here is evaluated.

_stowage() {
  local program=${${(Q)words[1]}/#\~\//$HOME/} line
  local -a answer candidates suffix
  answer=(${(f)"$($program __complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)"})
  [[ $PREFIX != --*=* ]] || compset -P 1 '*='

  case $answer[-1] in
    :0) _files; return ;;
    :6) suffix=(-S '') ;;
    :16) _files -/; return ;;
  esac
  for line in "${(@)answer[1,-2]}"; do
    # _describe takes "word:description".
    line=${${line//\\/\\\\}//:/\\:}
    candidates+=("${line/$'\t'/:}")
  done
  _describe stowage candidates "${suffix[@]}"
}

# From a folder of fpath, this file is the function's first call. Otherwise it has been sourced.
if [[ $funcstack[1] == _stowage ]]; then
  _stowage "$@"
else
  compdef _stowage stowage kubectl-stowage
fi
