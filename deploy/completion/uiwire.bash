# shellcheck shell=bash
# Completes uiwire and uiwired from their own --help, so it is never out of date.

_uiwire_subcommands() {
  awk '/^[^ ]/ { on = /^Subcommands:/ } on && /^  [a-z]/ { print $1 }' <<<"$1"
}

# Prints a line for each option: its name, then its value's type if it takes one.
_uiwire_options() {
  awk '/^  -/ {
    type = $0 ~ /^  [^ ]+ [A-Z]/ ? $2 : ""
    sub(/=.*/, "=", $1); sub(/[{].*/, "", $1)
    for (n = split($1, names, ","); n; n--) print names[n], type
  }' <<<"$1"
}

_uiwire() {
  local command=("${1/#\~/$HOME}") current=$2 i word help options words type=
  COMPREPLY=()
  help=$("${command[@]}" --help 2>/dev/null) || return
  options=$(_uiwire_options "$help")
  for ((i = 1; i < COMP_CWORD; i++)); do
    word=${COMP_WORDS[i]}
    if [[ $word == -- ]]; then
      return
    elif [[ $word == [=:] ]]; then # Bash splits words at these.
      type=${type:-TEXT}
    elif [[ $type ]]; then
      type=
    elif [[ $word == -* ]]; then
      type=$(awk -v name="$word" '$1 == name { type = $2 } END { print type }' <<<"$options")
    elif _uiwire_subcommands "$help" | grep -qxF -- "$word"; then
      command+=("$word")
      help=$("${command[@]}" --help 2>/dev/null)
      options+=$'\n'$(_uiwire_options "$help")
    fi
  done

  if [[ $type =~ \{(.*)\} ]]; then
    words=${BASH_REMATCH[1]//,/ }
  elif [[ $type || ${COMP_WORDS[COMP_CWORD]} == [=:] ]]; then
    return # Bash then offers files.
  elif [[ $current == -* || $1 == *uiwired ]]; then
    words=$(cut -d' ' -f1 <<<"$options" | sort -u)
  else
    words=$(_uiwire_subcommands "$help")
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
  if [[ ${COMPREPLY[0]:-} == *= ]]; then compopt -o nospace 2>/dev/null || true; fi
}

complete -o default -F _uiwire uiwire uiwired
