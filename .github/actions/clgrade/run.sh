#!/bin/bash
# Runs the command that the Action was given. Inputs come as variables, never as script text.
set -euo pipefail

harness=$GITHUB_ACTION_PATH/../../..
clgrade=$PREFIX/bin/clgrade
graded_status=0
[[ ${RUNNER_ENVIRONMENT:-} != github-hosted ]] || export DISCARDED_MACHINE=true

# Installing takes most of a job's time, so the compilers wait until there is something to grade.
install_libraries() {
    [[ ! -f $PREFIX/packages ]] || xargs -a "$PREFIX/packages" "$harness/harness/install-packages"
}

grade() {
    [[ ! -f $PREFIX/packages ]] || make -s -C "$harness" setup-run >&2
    "$clgrade" "$@" ${INPUT_DEVICE:+"--device=$INPUT_DEVICE"} ${INPUT_SIZE:+"--size=$INPUT_SIZE"} ||
        graded_status=$?
}

# A low grade does not fail the step; `action report` fails it for a grader_error. Whatever was
# graded before a fault is reported, so that it can still be published.
report() {
    local first
    first=$(find "$1" -name '*.json' -size +0 -print -quit)
    [[ -n $first ]] || ((graded_status == 0)) || exit "$graded_status"
    echo "result=$1" >>"$GITHUB_OUTPUT"
    "$clgrade" action report "$1"
    [[ $graded_status == [013] ]] || exit "$graded_status"
}

check() {
    local options=(--json "--task=$INPUT_TASK" "--lang=$INPUT_LANGUAGE")
    [[ $INPUT_FIXES == true ]] || options+=(--no-fixes)
    if [[ -d $INPUT_PATH ]]; then
        cd -- "$INPUT_PATH"
        INPUT_PATH=.
        [[ ! -e .git ]] || options+=(--ref=HEAD)
    fi
    grade check "${options[@]}" "$INPUT_PATH" >"$out/result.json"
    report "$out/result.json"
}

batch() {
    local text=$INPUT_PULL_REQUESTS numbers
    case $text in
    pending) text=$("$clgrade" action pending "$INPUT_REPOSITORY" "$INPUT_COURSE") ;;
    all) text=$("$clgrade" action pending --all "$INPUT_REPOSITORY" "$INPUT_COURSE") ;;
    esac
    read -ra numbers <<<"${text//[$'\n',#]/ }"
    if ((${#numbers[@]})); then
        grade batch "$GITHUB_SERVER_URL/$INPUT_REPOSITORY" "--course=$INPUT_COURSE" "--out=$out" \
            "${numbers[@]/#/--pr=}"
    fi
    mkdir -p "$out/results"
    report "$out/results"
}

# The result is the whole folder, and only once clgrade has finished with it.
report_folder() {
    [[ -f $out/class.json ]] || exit "$graded_status"
    mkdir -p "$out/results"
    echo "result=$out" >>"$GITHUB_OUTPUT"
    "$clgrade" action report "$out/results"
}

shard() {
    grade batch "$GITHUB_SERVER_URL/$INPUT_REPOSITORY" "--course=$INPUT_COURSE" "--out=$out" \
        "--shard=$INPUT_SHARD"
    report_folder
}

merge() {
    local folders
    mapfile -d '' folders < <(find "$INPUT_PATH" -maxdepth 2 -name class.json -printf '%h\0')
    "$clgrade" merge "--out=$out" "${folders[@]:-$INPUT_PATH}" || graded_status=$?
    [[ -f $out/report/index.html ]] || exit "$graded_status"
    report_folder
}

publish() {
    local options=("--repo=$INPUT_REPOSITORY")
    [[ $INPUT_PULL_REQUESTS == pending ]] || options+=("--pr=$INPUT_PULL_REQUESTS")
    "$clgrade" publish "${options[@]}" "$INPUT_PATH"
}

install_libraries
out=$(mktemp -d "$RUNNER_TEMP/clgrade-XXXXXX")
case $INPUT_COMMAND in
check) check ;;
batch) batch ;;
shard) shard ;;
merge) merge ;;
publish) publish ;;
*)
    echo "::error::The input \"command\" must be check, batch, shard, merge or publish."
    exit 2
    ;;
esac
