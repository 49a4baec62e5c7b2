# shellcheck shell=bash
# Bash completion for cudaledger. Commands and flags are read from its own --help.

_cudaledger() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command=${COMP_WORDS[1]}
  local tool=${COMP_WORDS[0]/#\~/$HOME} choices='' help i
  COMPREPLY=()
  for ((i = 2; i < COMP_CWORD; i++)); do
    [[ ${COMP_WORDS[i]} == -- ]] || continue
    # The traced command has its own completion, if bash-completion is loaded.
    if declare -F _command_offset >/dev/null; then
      _command_offset $((i + 1))
    elif ((i + 1 == COMP_CWORD)); then
      mapfile -t COMPREPLY < <(compgen -c -- "$word")
    fi
    return
  done
  # Bash splits --flag=value into three words.
  [[ $word != = ]] || word=''
  [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}

  if ((COMP_CWORD == 1)); then
    choices="--help --version $("$tool" --help 2>/dev/null | sed -n 's/^  \([a-z]\+\)  .*/\1/p')"
  else
    help=$("$tool" "$command" --help 2>/dev/null)
    if [[ $word == -* ]]; then
      choices=$(sed -n 's/^ \{1,6\}\(-[a-z], *\)\?\(--[a-z-]\+\).*/\2/p' <<<"$help")
    elif [[ $previous == --format ]]; then
      choices=$(sed -n 's/^ *--format [^{]*{\([^}]*\)}.*/\1/p' <<<"$help" | tr , ' ')
    elif [[ $previous == --weight ]]; then
      choices='bytes count'
    fi
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

# With no choices, bash completes file names.
complete -o default -F _cudaledger cudaledger
