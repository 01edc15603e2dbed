# shellcheck shell=bash
# Completion for clgrade. Commands, options and their values are read from its own --help.

_clgrade_first_column() {
    "$@" 2>/dev/null | awk '{ print $1 }'
}

# Prints the words that may follow OPTION in this help text: its choices, or the built-in tasks.
_clgrade_values() {
    local program=$1 help=$2 option=$3
    if [[ $option == --task ]]; then
        _clgrade_first_column "$program" task list
    elif [[ $help =~ \ $option=([a-z0-9]+(\|[a-z0-9]+)+)\  ]]; then
        echo "${BASH_REMATCH[1]//|/ }"
    fi
}

_clgrade() {
    local program=${1/#\~\//$HOME/} word=$2 previous=$3 help words
    # Bash splits --option=value into three words.
    if [[ ${COMP_WORDS[COMP_CWORD]} == = ]]; then
        word='' previous=${COMP_WORDS[COMP_CWORD - 1]}
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi

    if ((COMP_CWORD == 1)); then
        words="$("$program" --help | awk '/^  / { print $1 }') --help --version"
    else
        help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
        if [[ $word == -* ]]; then
            words=$(sed -En 's/^  (-., )?(--[a-z0-9-]+).*/\2/p' <<<"$help")
        elif [[ $previous =~ ^--[a-z0-9-]+$ ]]; then
            words=$(_clgrade_values "$program" "$help" "$previous")
        elif ((COMP_CWORD == 2)); then
            # The lower-case words of the usage line are verbs, as in "task list".
            words=$(sed -n 's/^  clgrade [^]]*\]//p' <<<"$help" | sed 's/(.*)//' |
                grep -oP '(?<= )[a-z]+(?= |$)')
        elif [[ ${COMP_WORDS[*]:1:2} == 'task verify' ]]; then
            words=$(_clgrade_values "$program" "$help" --task)
        fi
    fi
    mapfile -t COMPREPLY < <(compgen -W "${words-}" -- "$word")
}

complete -o default -F _clgrade clgrade
