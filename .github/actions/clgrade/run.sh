#!/bin/bash
# Runs the command that the Action was given. Inputs come as variables, never as script text.
set -euo pipefail

# A low grade is no failure of the step, and `action report` fails it for a grader_error.
grade() {
    local status=0
    "$CLGRADE" "$@" ${INPUT_DEVICE:+"--device=$INPUT_DEVICE"} ${INPUT_SIZE:+"--size=$INPUT_SIZE"} ||
        status=$?
    ((status == 0 || status == 1 || status == 3)) || exit "$status"
    graded_status=$status
}

report() {
    echo "result=$1" >>"$GITHUB_OUTPUT"
    "$CLGRADE" action report "$1"
}

check() {
    local options=(--json "--task=$INPUT_TASK" "--lang=$INPUT_LANGUAGE")
    if [[ -d $INPUT_PATH ]]; then
        cd -- "$INPUT_PATH"
        INPUT_PATH=.
        [[ ! -e .git ]] || options+=(--ref=HEAD)
    fi
    grade check "${options[@]}" "$INPUT_PATH" >"$out/result.json"
    [[ -s $out/result.json ]] || exit "$graded_status"
    report "$out/result.json"
}

batch() {
    local text=$INPUT_PULL_REQUESTS numbers
    case $text in
    pending) text=$("$CLGRADE" action pending "$INPUT_REPOSITORY" "$INPUT_COURSE") ;;
    all) text=$("$CLGRADE" action pending --all "$INPUT_REPOSITORY" "$INPUT_COURSE") ;;
    esac
    read -ra numbers <<<"${text//[$'\n',#]/ }"
    if ((${#numbers[@]})); then
        grade batch "$GITHUB_SERVER_URL/$INPUT_REPOSITORY" "--course=$INPUT_COURSE" "--out=$out" \
            "${numbers[@]/#/--pr=}"
        compgen -G "$out/results/*/*.json" >/dev/null || ((graded_status == 0)) || exit "$graded_status"
    fi
    mkdir -p "$out/results"
    report "$out/results"
}

publish() {
    local options=("--repo=$INPUT_REPOSITORY")
    [[ $INPUT_PULL_REQUESTS == pending ]] || options+=("--pr=$INPUT_PULL_REQUESTS")
    "$CLGRADE" publish "${options[@]}" "$INPUT_PATH"
}

out=$(mktemp -d "$RUNNER_TEMP/clgrade-XXXXXX")
case $INPUT_COMMAND in
check) check ;;
batch) batch ;;
publish) publish ;;
*)
    echo "::error::The input \"command\" must be check, batch or publish."
    exit 2
    ;;
esac
