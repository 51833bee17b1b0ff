# Completion of stowage for bash. The program finds the candidates; nothing here is evaluated.

_stowage() {
  local line=${COMP_LINE:0:COMP_POINT} words=() piece i

  # Bash splits words at "=" and ":" too, so pieces with no space between them are joined again.
  for ((i = 0; i <= COMP_CWORD; i++)); do
    [[ $i -gt 0 && $line != [[:space:]]* ]] || words+=("")
    line=${line#"${line%%[![:space:]]*}"}
    piece=${line:0:${#COMP_WORDS[i]}}
    line=${line:${#piece}}
    words[-1]+=$piece
  done

  # Readline replaces only $2, the end of the last word.
  local kept=${words[-1]%"$2"} flag="" in_quotes="" answer candidate
  [[ $kept != *[\'\"] ]] || in_quotes=yes
  kept=${kept//[\\\'\"]/}
  words=("${words[@]//[\\\'\"]/}")
  [[ ${words[-1]} != --*=* ]] || flag=${words[-1]%%=*}=

  COMPREPLY=()
  mapfile -t answer < <("${words[0]/#\~\//$HOME/}" __complete "${words[@]:1}" 2>/dev/null)
  ((${#answer[@]})) || return 0
  case ${answer[-1]} in
    :0) compopt -o default ;;
    :6) compopt -o nospace ;;
    :16) compopt -o dirnames ;;
  esac
  for candidate in "${answer[@]:0:${#answer[@]}-1}"; do
    candidate=$flag${candidate%%$'\t'*}
    candidate=${candidate:${#kept}}
    if [[ $in_quotes ]]; then
      [[ $candidate != *[\\\'\"\`\$!]* ]] || continue
    elif [[ $candidate == *[![:alnum:],./:=@_-]* ]]; then
      printf -v candidate %q "$candidate"
    fi
    COMPREPLY+=("$candidate")
  done
}

complete -F _stowage stowage kubectl-stowage
