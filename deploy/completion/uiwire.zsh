#compdef uiwire uiwired
# Completes uiwire and uiwired from their own --help, so it is never out of date.

local -a command=(${~words[1]}) lines flags subcommands
local word=
for word in '' "${(@)words[2,CURRENT-1]}"; do
  [[ $word == -- ]] && { _default; return }
  [[ -z $word || -n ${(M)subcommands:#$word:*} ]] || continue
  command+=($word)
  lines=("${(@f)$($command --help 2>/dev/null)}")
  flags+=($(print -rl -- $lines | sed -n 's/^  \(-[^ ={]*\).*/\1/p' | tr , ' '))
  subcommands=(${(f)"$(print -rl -- $lines |
    sed -n '/^Subcommands:/,/^[^ ]/s/^  \([a-z][^ ]*\) */\1:/p')"})
done

if compset -P '--*='; then
  _files
elif [[ $service == uiwired ]]; then
  compadd -S = -- $flags
elif [[ $PREFIX == -* ]]; then
  compadd -- $flags
else
  _describe command subcommands || _files
fi
